#pragma once

#include <sys/types.h>

#include <set>
#include <string>

namespace vramledger {

// The names of those of these processes that have loaded the CUDA driver, but have lost the
// variable by which it loads the watcher.
std::set<std::string> unwatched_among(const std::set<pid_t>& processes);

}  // namespace vramledger
