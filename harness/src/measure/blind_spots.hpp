#pragma once

#include "common/data/measured_run.hpp"
#include "common/data/process_facts.hpp"
#include "common/data/program.hpp"

// What may hide a leak in a run that was otherwise measured completely.

namespace vramledger {

// The known pool whose chunks a group's blocks are, or empty. Managed memory may have its own.
std::string pool_of_chunks(const block_group& group);

// Treats blocks as plain ones if they only passed through the code of a pool that is switched off.
void forget_bypassed_pools(measurement& figures, const process_facts& facts);

// The known pools that took device memory but whose blocks were not tracked. Empty if the program
// reports pooled blocks itself.
std::vector<blind_pool> blind_pools_in(const measurement& figures, const process_facts& facts,
                                       const program& watched);

// Says how much was suppressed, besides an elastic cache. Empty if nothing was.
std::string note_on_suppressed(const measurement& figures, const std::vector<suppression>& elastic);

// Notes on what is missing because of the process's versions or setup, or because it was watched.
std::vector<std::string> notes_on_frameworks(const process_facts& facts,
                                             const measurement& figures);

}  // namespace vramledger
