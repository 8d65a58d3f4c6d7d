#pragma once

#include <functional>

#include "common/nvml/nvml.hpp"

namespace vramledger {

// Allocates `bytes` on the card, calls `meanwhile`, and frees them.
using memory_probe =
    std::function<void(std::int64_t bytes, const std::function<void()>& meanwhile)>;

// Finds the pid under which NVML lists this process. In a container that may be the host's pid, and
// our own may belong to a foreign process. Ours is the entry that rises and falls with a probe.
// None if no single entry does.
std::optional<unsigned> find_own_nvml_pid(const nvml_card& card, const memory_probe& hold);

}  // namespace vramledger
