#pragma once

#include "gate/baseline.hpp"
#include "support/json.hpp"

// The JSON that baselines and results share.

namespace vramledger {

// A baseline leaves out what changes when a line moves or a range is called more often.
enum class detail { baseline, result };

// Whole numbers are written without a fraction.
json to_json(const figure& value);
figure read_figure(const json_node& node);

// Adds the measurement's keys to an object.
void write_measurement(json& object, const measurement& figures, detail level);
measurement read_measurement(const json_node& object, detail level);

json spread_to_json(const gauge_figures& spread);
gauge_figures read_spread(const json_node& node);

// The key "range_spread".
void write_range_spread(json& object, const std::optional<range_spreads>& spread);
std::optional<range_spreads> read_range_spread(const json_node& object);

json to_json(const software& environment);
software read_software(const json_node& node);

json to_json(const baseline& stored);
baseline read_baseline(const json_node& node);

}  // namespace vramledger
