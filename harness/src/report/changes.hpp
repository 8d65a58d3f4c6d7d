#pragma once

#include <string>
#include <vector>

#include "gate/baselines/baseline.hpp"

// Lists how figures differ between two baselines, or between a run and its baseline.

namespace vramledger {

// One figure that differs. The subject is "counted", "steps", "allocated peak" or "range a/b".
struct change {
  std::string subject;
  std::string before;
  std::string after;
  std::string difference;
};

std::vector<change> changes_between(const baseline& before, const baseline& after);
std::string describe(const change& difference);

// How much more or less one array or line holds than in the baseline.
struct owner_change {
  gauge measure = gauge::allocated;
  double bytes = 0;
  suspect who;
};

// The largest change first. Changes within an owner's allowance are left out, so that unchanged
// code shows none.
std::vector<owner_change> changes_by_owner(const measured_run& run, const baseline& stored);

}  // namespace vramledger
