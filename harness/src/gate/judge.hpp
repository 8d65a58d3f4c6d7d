#pragma once

#include "gate/judgement.hpp"

namespace vramledger {

struct judging_options {
  bool strict = false;
  bool could_count = true;  // false where the user has no way to give `counted`
};

// For a planted defect, `stored` is of the case that it is judged against.
judgement judge(const measured_run& run, const stored_baselines& stored,
                const judging_options& options = {});

// What the run itself left unmeasured, whatever baseline there is.
std::vector<std::string> gaps_in(const measured_run& run, const measurement& now);

}  // namespace vramledger
