#pragma once

#include <atomic>
#include <string>

#include "common/contract/watch_api.hpp"

namespace vramledger {

// The watcher that exec injected, or that a scope has loaded; else null.
const watch_api* watcher() noexcept;

// Loads the watcher if there is none yet, and has it watch CUDA. Empty, or why nothing is measured.
const std::string& why_not_watching();

// Only loads it, and leaves it to the driver to start it. Empty, or why that cannot be.
const std::string& why_not_loaded();

// For a watcher that ranges don't reach through NVTX.
void send_ranges_to(const watch_api* api) noexcept;

}  // namespace vramledger
