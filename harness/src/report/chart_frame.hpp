#pragma once

#include <fmt/core.h>

#include <string>

#include "common/support/text.hpp"

// The frame and the axis labels that all charts share, in an SVG of 480 by 182.

namespace vramledger {

inline constexpr double left_edge = 84;
inline constexpr double right_edge = 470;
inline constexpr double top_edge = 14;
inline constexpr double bottom_edge = 160;

inline std::string axis_label(double x, double y, const char* anchor, const std::string& markup) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     markup);
}

// The axis spans the data and does not start at zero, so that a small leak shows beside a large
// state.
inline double height_of(double level, double lowest, double highest) {
  if (highest == lowest) return (top_edge + bottom_edge) / 2;
  return bottom_edge - 6 - (bottom_edge - top_edge - 12) * (level - lowest) / (highest - lowest);
}

// Labels both ends of the vertical axis, and says if it does not start at 0. If they round to the
// same text, the upper one is a difference.
inline std::string level_labels(double lowest, double highest) {
  const auto label = [&](double level, const std::string& text) {
    return axis_label(left_edge - 6, height_of(level, lowest, highest) + 4, "end", text);
  };
  const std::string warning =
      lowest == 0 ? "" : axis_label(left_edge - 6, bottom_edge + 16, "end", "not from 0");
  if (highest == lowest) return label(lowest, format_bytes(lowest)) + warning;
  const bool looks_the_same = format_bytes(highest) == format_bytes(lowest);
  return label(lowest, format_bytes(lowest)) + warning +
         label(highest,
               looks_the_same ? "+" + format_bytes(highest - lowest) : format_bytes(highest));
}

}  // namespace vramledger
