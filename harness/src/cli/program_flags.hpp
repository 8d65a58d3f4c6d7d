#pragma once

#include "cli/options.hpp"

namespace vramledger {

// The program that `exec` or `record` is given. Throws input_error, which names `command`.
program program_of(const options::watching& given, const std::string& command);

}  // namespace vramledger
