#pragma once

#include <vector>

#include "common/data/measured_run.hpp"

namespace vramledger {

// The profile of a rank that was not seen to use a GPU. Its entry has no figures.
inline constexpr std::string_view no_gpu_profile = "no-gpu";

inline bool is_without_gpu(const measured_run& run) {
  return run.device.profile == no_gpu_profile;
}

// Both give a fault to every entry of a job that fails them.

// No rank may be missing, and one at least must have used a GPU. The ranks of one run do not stand
// in for those of another.
void require_all_ranks(const std::vector<measured_run*>& runs);
void require_all_ranks(std::vector<measured_run>& runs);

// No rank may be there twice.
void require_each_rank_once(const std::vector<measured_run*>& runs);

}  // namespace vramledger
