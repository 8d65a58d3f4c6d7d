#pragma once

#include "cli/options.hpp"

namespace vramledger {

// The program that `exec` or `record` is given. Throws input_error, which names `command`.
program program_of(const exec_flags& flags, const std::string& command);

}  // namespace vramledger
