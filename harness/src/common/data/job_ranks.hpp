#pragma once

#include <vector>

#include "common/data/measured_run.hpp"

// Checks that the results of a job with several ranks are complete.

namespace vramledger {

// The profile of a rank that was not seen to use a GPU. Its entry has no figures.
inline constexpr std::string_view no_gpu_profile = "no-gpu";

inline bool is_without_gpu(const measured_run& run) {
  return run.device.profile == no_gpu_profile;
}

// Gives a fault to every entry of a job in which a rank is missing, or no rank used a GPU. Each run
// of a job must be complete by itself.
void require_all_ranks(const std::vector<measured_run*>& runs);
void require_all_ranks(std::vector<measured_run>& runs);

// Gives a fault to every entry of a case in which a rank appears twice.
void require_each_rank_once(const std::vector<measured_run*>& runs);

}  // namespace vramledger
