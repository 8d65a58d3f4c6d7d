#pragma once

#include <sys/types.h>

#include <set>
#include <string>

namespace vramledger {

// The names of the processes that have loaded the CUDA driver without CUDA_INJECTION64_PATH, and so
// without the watcher.
std::set<std::string> unwatched_among(const std::set<pid_t>& processes);

}  // namespace vramledger
