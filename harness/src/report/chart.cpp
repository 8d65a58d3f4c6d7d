#include "report/chart.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "report/chart_frame.hpp"

namespace vramledger {
namespace {

struct axes {
  double steps = 1;
  double lowest = 0;
  double highest = 0;

  [[nodiscard]] double x(std::int64_t step) const {
    return left_edge + (right_edge - left_edge) * static_cast<double>(step) / steps;
  }
  [[nodiscard]] double y(std::int64_t level) const {
    return height_of(static_cast<double>(level), lowest, highest);
  }
};

std::string staircase(const axes& scale, const std::vector<timeline_point>& points,
                      std::int64_t timeline_point::*level, const char* style) {
  if (points.empty()) return "";
  std::string path = fmt::format("M{:.1f} {:.1f}", scale.x(0), scale.y(points[0].*level));
  for (const timeline_point& point : points)
    path += fmt::format("V{:.1f}H{:.1f}", scale.y(point.*level), scale.x(point.steps));
  return fmt::format(R"(<path class="{}" d="{}"/>)", style, path);
}

}  // namespace

std::string render_chart(gauge measure, const std::vector<timeline_point>& now,
                         const std::vector<timeline_point>& baseline, std::int64_t warmup,
                         std::string_view unit) {
  if (now.empty()) return "";
  std::int64_t steps = 1;
  std::int64_t lowest = now[0].low;
  std::int64_t highest = now[0].high;
  for (const auto* points : {&now, &baseline}) {
    for (const timeline_point& point : *points) {
      steps = std::max(steps, point.steps);
      lowest = std::min(lowest, point.low);
      highest = std::max({highest, point.high, point.low});
    }
  }
  const axes scale{.steps = static_cast<double>(steps),
                   .lowest = static_cast<double>(lowest),
                   .highest = static_cast<double>(highest)};
  std::string svg = fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 480 182" role="img" aria-label="{0} over the {7}">)"
      R"(<rect class="warmup" x="{1}" y="{2}" width="{3:.1f}" height="{4}"/><path class="axis" d="M{1} {2}V{5}H{6}"/>)",
      name_of(measure), left_edge, top_edge, scale.x(std::min(warmup, steps)) - left_edge,
      bottom_edge - top_edge, bottom_edge, right_edge, unit);
  svg += staircase(scale, baseline, &timeline_point::high, "before peaks") +
         staircase(scale, now, &timeline_point::high, "now peaks") +
         staircase(scale, now, &timeline_point::low, "now") +
         staircase(scale, baseline, &timeline_point::low, "before");
  svg += level_labels(scale.lowest, scale.highest);
  return svg + axis_label(left_edge, bottom_edge + 16, "start", "0") +
         axis_label(right_edge, bottom_edge + 16, "end", fmt::format("{} {}", steps, unit)) +
         "</svg></figure>";
}

}  // namespace vramledger
