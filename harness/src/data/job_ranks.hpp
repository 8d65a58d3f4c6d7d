#pragma once

#include <vector>

#include "data/measured_run.hpp"

namespace vramledger {

// Both give a fault to every entry of a job that fails them.

// No rank may be missing. The ranks of one run do not stand in for those of another.
void require_all_ranks(const std::vector<measured_run*>& runs);
void require_all_ranks(std::vector<measured_run>& runs);

// No rank may be there twice.
void require_each_rank_once(const std::vector<measured_run*>& runs);

}  // namespace vramledger
