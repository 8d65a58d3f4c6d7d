#pragma once

#include "gate/figures_json.hpp"

// The keys that a run has only if it meets pools, or runs out of memory.

namespace vramledger {

void write_pools(json& object, const measurement& figures, detail level);
void read_pools(const json_node& object, measurement& figures);

}  // namespace vramledger
