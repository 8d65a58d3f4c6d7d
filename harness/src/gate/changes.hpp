#pragma once

#include <string>
#include <vector>

#include "gate/baseline.hpp"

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

// The ranges of `some` that `others` lacks, without those below one that is listed.
std::vector<std::string> ranges_only_in(const measurement& some, const measurement& others);

}  // namespace vramledger
