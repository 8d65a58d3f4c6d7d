#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/data/call_site.hpp"

// How a script's memory depends on its params. Only a case that is recorded, asks what fits or
// marks a size as approximate has any of this.

namespace vramledger {

struct array_formula {
  std::string name;
  std::string bytes;   // an expression, for all the blocks of a loop together
  std::string source;  // "definitions.cpp:12"
  // How far the formula may lie above the true size, as a share of the largest run's size. It is 0
  // if the formula is exact, and 100% stands for any more.
  double error = 0;
};

// What an array holds at the peak of some run.
struct array_share {
  std::string name;
  double bytes = 0;
  double share = 0;  // of that peak, from 0 to 1
};

// The largest value of a param at which a case fits a card.
struct largest_fit {
  std::string param;
  std::string card;                   // "an 80 GB card"
  double room = 0;                    // the card's bytes less the margin
  std::optional<std::int64_t> value;  // none if nothing fits, or if there is a `doubt`
  std::string doubt;                  // why there is no answer; empty if there is one
  std::vector<array_share> arrays;    // the largest at that value; a baseline has none
};

// What the card must hold at one value of a param, context included.
struct curve_point {
  std::int64_t value = 0;
  double bytes = 0;
  bool was_recorded = false;
};

struct peak_curve {
  largest_fit limit;
  std::vector<curve_point> points;  // by value
  std::string remark;               // why a real card of that name would give another limit
};

struct sizing {
  std::map<std::string, std::string> params;  // as expressions, which may use each other
  std::vector<array_formula> formulas;
  std::string why_approximate;  // empty if the figures are exact
  std::string budget_doubt;     // why the budget gets no verdict; empty if it gets one
  // The idle share that the pool is assumed to hold beyond its live blocks.
  double pool_allowance = 0;
  std::optional<largest_fit> fits;
  std::vector<peak_curve> curves;  // a baseline has none
};

// An array whose size differs between a program and its recorded case.
struct stale_array {
  std::string name;
  std::string detail;
  std::string place;
  call_site site;  // empty if only the case has it
};

struct staleness {
  std::string message;
  std::vector<stale_array> arrays;  // the largest difference first
};

}  // namespace vramledger
