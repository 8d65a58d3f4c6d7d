#pragma once

#include <string>
#include <vector>

#include "data/measurement.hpp"

namespace vramledger {

// A gap between what was taken and what was counted.
struct drift_gap {
  double bytes = 0;
  double past_limit = 0;
  bool has_baseline = false;
};

// Why a group of blocks may be what the count leaves out.
struct drift_evidence {
  int weight = 0;
  std::vector<std::string> reasons;
};

// The group holds `live` bytes where the gap was measured, and held `before` in the baseline.
drift_evidence weigh_evidence(const block_group& group, double live, double before,
                              const drift_gap& gap);

}  // namespace vramledger
