#pragma once

#include "common/data/measured_run.hpp"
#include "common/data/process_facts.hpp"
#include "common/data/program.hpp"

// What a run could not see, though it was measured whole.

namespace vramledger {

// A block that only passed through the code of a pool that is out of use is a plain block.
void forget_bypassed_pools(measurement& figures, const process_facts& facts);

// The known allocators that took device memory and were not seen into, unless the program reports
// blocks itself.
std::vector<blind_pool> blind_pools_in(const measurement& figures, const program& watched);

// Empty if nothing was.
std::string note_on_suppressed(const measurement& figures);

// What else the process would have shown or done, if it were not for us or for its versions.
std::vector<std::string> notes_on_frameworks(const process_facts& facts,
                                             const measurement& figures);

}  // namespace vramledger
