#pragma once

#include <vector>

#include "data/measured_run.hpp"

namespace vramledger {

// Gives every entry of a job a fault if one of the job's ranks is missing or repeated.
void require_all_ranks(const std::vector<measured_run*>& runs);

}  // namespace vramledger
