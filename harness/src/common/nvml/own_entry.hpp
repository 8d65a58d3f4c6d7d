#pragma once

#include <functional>

#include "common/nvml/nvml.hpp"

namespace vramledger {

// Holds that much of the card's memory while `meanwhile` runs.
using memory_probe =
    std::function<void(std::int64_t bytes, const std::function<void()>& meanwhile)>;

// In a container NVML may list us under the host's id, and a stranger under ours. The entry that
// follows a known allocation up and down is ours. None if no entry does.
std::optional<unsigned> prove_own_entry(const nvml_card& card, const memory_probe& hold);

}  // namespace vramledger
