#pragma once

#include "common/data/process_facts.hpp"

namespace vramledger {

// Has the process's status and time noted when it calls exit or _exit. The launcher learns only how
// its own child ends, and Python's workers all end by _exit, whether or not they have failed.
void note_exit_status_in(process_facts& facts) noexcept;

}  // namespace vramledger
