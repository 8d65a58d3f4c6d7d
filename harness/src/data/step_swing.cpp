#include "data/step_swing.hpp"

#include <algorithm>
#include <functional>
#include <span>

namespace vramledger {
namespace {

// The first steps also make what stays, such as an optimizer's state.
constexpr std::int64_t first_steps = 2;
// A long run's timeline has at least this many points, unless neighbours are equal.
constexpr std::int64_t fewest_points = 54;

std::int64_t temporaries_at(const timeline_point& point) {
  return std::max(point.high, point.low) - std::max<std::int64_t>(point.low, 0);
}

template <class Level>
double range_of(std::span<const timeline_point> points, Level level) {
  const auto [lowest, highest] = std::ranges::minmax(points, {}, level);
  return static_cast<double>(std::invoke(level, highest)) -
         static_cast<double>(std::invoke(level, lowest));
}

}  // namespace

step_swing swing_of(const measurement& figures, gauge measure) {
  const auto timeline = figures.timeline.find(measure);
  if (figures.window == 0 || timeline == figures.timeline.end()) return {};
  const std::span<const timeline_point> points(
      std::ranges::find_if(timeline->second,
                           [](const timeline_point& each) { return each.steps > first_steps; }),
      timeline->second.end());
  std::int64_t changes = 0;
  std::int64_t falls = 0;
  for (std::size_t next = 1; next < points.size(); ++next) {
    changes += temporaries_at(points[next]) != temporaries_at(points[next - 1]) ? 1 : 0;
    falls += points[next].high < points[next - 1].high ? 1 : 0;
  }
  const std::int64_t chances = std::min(figures.steps - first_steps, fewest_points);
  if (changes == 0 || 3 * changes < chances) return {};

  const step_swing swing{range_of(points, &timeline_point::low),
                         range_of(points, &timeline_point::high), 6 * falls < chances};
  // An array that is copied into a longer one at each step has temporaries that grow only as fast.
  const bool is_only_a_growing_array =
      swing.is_sorted && range_of(points, temporaries_at) <= 3 * swing.of_lows;
  return is_only_a_growing_array ? step_swing{} : swing;
}

std::optional<gauge> gauge_of_tensors(const measurement& figures, bool runs_python) {
  if (sees_into_a_framework(figures) && figures[gauge::pooled].known()) return gauge::pooled;
  return runs_python ? std::optional(gauge::allocated) : std::nullopt;
}

}  // namespace vramledger
