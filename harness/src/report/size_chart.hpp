#pragma once

#include <string>

#include "common/data/sizing.hpp"

namespace vramledger {

// An SVG of the peak against a param, with the recorded sizes and the card's limit.
std::string render_size_chart(const peak_curve& curve, bool is_approximate);

}  // namespace vramledger
