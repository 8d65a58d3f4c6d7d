#pragma once

namespace vramledger {

// Has the driver's calls turned into events from now on. Null, or why that cannot be.
const char* watch_cuda() noexcept;

// Between true and false, the calling thread's calls are not the program's. One thread at a time.
void ignore_own_calls(bool begins) noexcept;

}  // namespace vramledger
