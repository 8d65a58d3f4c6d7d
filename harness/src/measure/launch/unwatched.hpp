#pragma once

#include <sys/types.h>

#include <set>
#include <string>

namespace vramledger {

// A fault for each of the processes that has loaded the CUDA driver without CUDA_INJECTION64_PATH,
// and so without the watcher.
std::set<std::string> faults_of_unwatched(const std::set<pid_t>& processes);

}  // namespace vramledger
