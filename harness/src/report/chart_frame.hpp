#pragma once

#include <fmt/core.h>

#include <string>

// What the charts share, in an SVG of 480 by 182.

namespace vramledger {

inline constexpr double left_edge = 84;
inline constexpr double right_edge = 470;
inline constexpr double top_edge = 14;
inline constexpr double bottom_edge = 160;

inline std::string axis_label(double x, double y, const char* anchor, const std::string& markup) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     markup);
}

}  // namespace vramledger
