#pragma once

#include <string>
#include <vector>

#include "base/posix.hpp"

namespace vramledger {

// Starts a program from the PATH, and returns a socket to its standard input and output; none if it
// did not start. The program must end with its input.
//
// This may run inside a user's process, which must not notice. So the program is no child of that,
// causes no SIGCHLD, and holds none of its files open.
descriptor start_unseen(const std::vector<std::string>& command);

}  // namespace vramledger
