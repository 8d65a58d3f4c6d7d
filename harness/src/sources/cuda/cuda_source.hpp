#pragma once

namespace vramledger {

// Has the driver's calls turned into events from now on. Null, or why that cannot be.
const char* watch_cuda() noexcept;

}  // namespace vramledger
