#include "report/size_chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/support/text.hpp"
#include "report/chart_frame.hpp"
#include "report/wording.hpp"

namespace vramledger {
namespace {

// The recorded sizes may be a thousandth of the card, and would merge into one dot on a linear
// axis.
struct log_axis {
  double least = 1;
  double most = 1;
  double start = 0;
  double end = 0;

  [[nodiscard]] double at(double value) const {
    const auto log_of = [](double number) { return std::log(std::max(number, 1.0)); };
    const double span = log_of(most) - log_of(least);
    return span <= 0 ? start : start + (end - start) * (log_of(value) - log_of(least)) / span;
  }
};

}  // namespace

std::string render_size_chart(const peak_curve& curve, bool is_approximate) {
  if (curve.points.empty()) return "";
  const largest_fit& limit = curve.limit;
  const auto [lowest, highest] = std::ranges::minmax(curve.points, {}, &curve_point::bytes);
  const log_axis x{.least = static_cast<double>(curve.points.front().value),
                   .most = static_cast<double>(curve.points.back().value),
                   .start = left_edge + 6,
                   .end = right_edge};
  const log_axis y{.least = std::min(lowest.bytes, limit.room),
                   .most = std::max(highest.bytes, limit.room),
                   .start = bottom_edge - 6,
                   .end = top_edge};
  std::string line;
  std::string dots;
  for (const curve_point& point : curve.points) {
    const double across = x.at(static_cast<double>(point.value));
    line += fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', across, y.at(point.bytes));
    if (!point.was_recorded) continue;
    dots += fmt::format(
        R"(<circle class="recorded" cx="{:.1f}" cy="{:.1f}" r="3"><title>{}</title></circle>)",
        across, y.at(point.bytes), with_commas(point.value));
  }
  const std::string param = escape_markup(limit.param);
  const std::string about = is_approximate ? "about " : "";
  std::string svg = fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 480 182" role="img" aria-label="the peak against {0}">)"
      R"(<path class="axis" d="M{1} {2}V{3}H{4}"/><path class="limit" d="M{1} {5:.1f}H{4}"/><path class="now" d="{6}"/>{7})",
      param, left_edge, top_edge, bottom_edge, right_edge, y.at(limit.room), line, dots);
  svg += axis_label(left_edge - 6, y.at(limit.room) + 4, "end", format_bytes(limit.room)) +
         axis_label(left_edge + 6, y.at(limit.room) + 14, "start", escape_markup(limit.card)) +
         axis_label(left_edge, bottom_edge + 16, "start", with_commas(curve.points.front().value));
  if (lowest.bytes < limit.room / 2)
    svg += axis_label(left_edge - 6, y.at(lowest.bytes) + 4, "end", format_bytes(lowest.bytes));
  if (limit.value) {
    svg += fmt::format(R"(<path class="before peaks" d="M{:.1f} {:.1f}V{}"/>)",
                       x.at(static_cast<double>(*limit.value)), y.at(limit.room), bottom_edge);
    svg += axis_label(right_edge, bottom_edge + 16, "end",
                      fmt::format("fits up to {} = {}{}", param, about, with_commas(*limit.value)));
  }
  return svg + "</svg></figure>";
}

}  // namespace vramledger
