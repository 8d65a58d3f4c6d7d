#pragma once

#include <functional>

namespace vramledger {

// Offers `accept` each CUPTI that can be found, loaded, until it returns true. The program's own
// copy comes first. After it come those of CUDA 13 and then 12: on the loader's path, in the
// toolkit that built us (for a release, in this machine's toolkits), in the program's Python
// environment, and beside its CUDA runtime.
void search_for_cupti(const std::function<bool(void* library)>& accept);

}  // namespace vramledger
