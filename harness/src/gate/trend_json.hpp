#pragma once

#include "gate/figures_json.hpp"

namespace vramledger {

void write_trend(json& group, const std::optional<block_trend>& trend, detail level);
std::optional<block_trend> read_trend(const json_node& group);

}  // namespace vramledger
