#pragma once

#include "data/sizing.hpp"
#include "support/json.hpp"

// The key "sizing" of baselines and results.

namespace vramledger {

void write_sizing(json& object, const std::optional<sizing>& sizes);
std::optional<sizing> read_sizing(const json_node& object);

}  // namespace vramledger
