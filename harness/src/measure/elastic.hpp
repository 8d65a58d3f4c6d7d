#pragma once

#include "common/data/measured_run.hpp"
#include "common/data/program.hpp"

// An elastic cache takes whatever memory is left, as an inference server's does, so the peak is the
// same whatever the rest of the program needs. The watcher suppresses its blocks, and this finds
// them again, to report their size.

namespace vramledger {

bool is_named_by(const std::vector<suppression>& owners, const block_group& group);

// Sets the run's `elastic`, if it has such a cache. One that piles up like a leak is a fault.
void measure_elastic(measured_run& run, const std::vector<suppression>& owners);

// Gives every entry a fault if no process has the cache, which would otherwise be gated unawares.
void require_elastic(std::vector<measured_run>& entries, const std::vector<suppression>& owners);

}  // namespace vramledger
