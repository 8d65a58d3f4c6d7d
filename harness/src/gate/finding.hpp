#pragma once

#include <string>
#include <vector>

#include "data/rules.hpp"
#include "gate/cause.hpp"

namespace vramledger {

struct suspect {
  std::string range;
  std::string name;
  std::string place;
  std::string detail;
  call_site site;
};

struct finding {
  check raised = check::growth;
  std::optional<gauge> measure;
  std::string range;
  double value = 0;
  double limit = 0;
  std::string message;
  cause_id cause;
  std::string hint;
  std::vector<suspect> suspects;
  // These two are of a growth.
  bool is_per_step = true;
  bool is_debt = true;  // if it is stored; or else a plain update stores it
};

// A breach of the no-baseline limits that someone has accepted.
struct debt_entry {
  check raised = check::growth;
  gauge measure = gauge::allocated;
  std::string range;
  double value = 0;
  cause_id cause;
  std::string reason;
  bool is_per_step = true;  // of a growth; or else it is for each call
};

// "32 KiB" or "3", as the gauge counts.
std::string format_level(gauge measure, double value);
std::string format_range(const std::string& path);
// "halo.cu:41".
std::string format_line(const stack_line& frame);
// Its line, or else its name and range.
std::string format_owner(const block_group& group);
std::string describe(const debt_entry& debt);

// Every kind of report names at least this many causes.
inline constexpr std::size_t causes_named = 12;

// Findings by cause, the most telling first, both between groups and within each.
std::vector<std::vector<const finding*>> grouped_by_cause(const std::vector<finding>& findings);

}  // namespace vramledger
