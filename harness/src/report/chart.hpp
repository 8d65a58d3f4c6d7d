#pragma once

#include <string>
#include <vector>

#include "common/data/measurement.hpp"

namespace vramledger {

// An SVG of one gauge over the steps: the level at the end of each step, the peaks, and the
// baseline's level. `unit` names the horizontal axis, such as "steps".
std::string render_chart(gauge measure, const std::vector<timeline_point>& now,
                         const std::vector<timeline_point>& baseline, std::int64_t warmup,
                         std::string_view unit);

}  // namespace vramledger
