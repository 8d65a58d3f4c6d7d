#pragma once

#include <atomic>
#include <string>

#include "common/contract/watch_api.hpp"

// Finds or loads the watcher, for the library's functions.

namespace vramledger {

// The watcher that exec injected, or that a scope has loaded; else null.
const watch_api* watcher() noexcept;

// Loads the watcher if needed, and attaches it to CUDA. Returns why that failed, or else an empty
// text.
const std::string& why_not_watching();

// Loads the watcher, and leaves it to the driver to attach it later. Returns why that failed, or
// else an empty text.
const std::string& why_not_loaded();

// Sends ranges straight to a watcher that NVTX does not know, because it was loaded late.
void send_ranges_to(const watch_api* api) noexcept;

}  // namespace vramledger
