#include "predict/recording/outline_check.hpp"

#include <algorithm>
#include <numeric>

#include "predict/recording/local_peaks.hpp"

namespace vramledger {
namespace {

// A block's size in a pool depends on what the pool handed out earlier, so 1 MiB plus 1% is
// tolerated.
constexpr double outline_tolerance = 1 * mib;
constexpr double outline_relative_tolerance = 0.01;

// An outline has no pinned blocks.
family_bytes without_pinned(family_bytes held, const trace_comparison& compared) {
  for (std::size_t family = 0; family < held.size(); ++family) {
    if (compared.families[family].measure == gauge::pinned) held[family] = 0;
  }
  return held;
}

std::int64_t sum_of(const family_bytes& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0});
}

// The part of a trace around one moment.
struct peak_region {
  std::int64_t highest_total = 0;
  family_bytes most_held;
};

void raise_to(family_bytes& most, const family_bytes& held) {
  std::ranges::transform(most, held, most.begin(), std::ranges::max);
}

// The region extends both ways for as long as the program holds all that the script holds there.
peak_region region_around(local_peak start, const family_bytes& in_script,
                          const trace_comparison& compared) {
  constexpr std::int64_t small_workspace = 64 * kib;
  const std::span<const trace_event> events = compared.program.events;
  const family_bytes at_start =
      without_pinned(held_at(start, compared.program, in_script.size()), compared);
  peak_region around{sum_of(at_start), at_start};
  for (const int direction : {1, -1}) {
    family_bytes held = at_start;
    for (std::size_t index = start.event + (direction > 0 ? 1 : 0); index < events.size();
         index += direction) {
      const std::size_t family = compared.program.family_of_site[events[index].site];
      if (compared.families[family].measure == gauge::pinned) continue;
      held[family] += direction * events[index].bytes;
      if (held[family] + small_workspace < std::min(in_script[family], at_start[family])) break;
      around.highest_total = std::max(around.highest_total, sum_of(held));
      raise_to(around.most_held, held);
    }
  }
  return around;
}

peak_region region_of(family_bytes held) {
  const std::int64_t total = sum_of(held);
  return {total, std::move(held)};
}

std::int64_t shortfall_of(const family_bytes& held, const family_bytes& wanted) {
  std::int64_t shortfall = 0;
  for (std::size_t family = 0; family < held.size(); ++family)
    shortfall += std::max<std::int64_t>(wanted[family] - held[family], 0);
  return shortfall;
}

bool lacks_little_of(const family_bytes& in_script, const family_bytes& held,
                     const trace_comparison& compared) {
  return static_cast<double>(shortfall_of(held, in_script)) <=
         outline_tolerance + compared.estimate_error_in(in_script);
}

// Finds the part of the program's trace that matches one of the script's moments. If the program
// never holds all that the script does, an array is gone or renamed, and the most similar local
// peak is taken.
peak_region matching_region_of(const family_bytes& in_script, const trace_comparison& compared) {
  const std::int64_t total = sum_of(in_script);
  struct mismatch {
    bool lacks_arrays = true;
    std::int64_t bytes = INT64_MAX;
    auto operator<=>(const mismatch&) const = default;
  };
  mismatch least_distance;
  local_peak nearest;
  // Missing bytes of an array that the program still has count twice, since renaming cannot explain
  // them.
  family_bytes of_same_names(in_script.size());
  for (const std::size_t family : compared.program.family_of_site)
    of_same_names[family] = in_script[family];
  visit_local_peaks(
      compared.program, in_script.size(), [&](local_peak here, const family_bytes& held) {
        const mismatch distance{
            .lacks_arrays = !lacks_little_of(in_script, held, compared),
            .bytes = shortfall_of(held, in_script) + shortfall_of(held, of_same_names) +
                     2 * std::abs(sum_of(without_pinned(held, compared)) - total)};
        if (distance >= least_distance) return;
        least_distance = distance;
        nearest = here;
      });
  if (!least_distance.lacks_arrays) return region_around(nearest, in_script, compared);
  return region_of(without_pinned(held_at(nearest, compared.program, in_script.size()), compared));
}

family_bytes held_at_peak(const compared_trace& trace, const trace_comparison& compared) {
  peak_region peak = region_of(family_bytes(compared.families.size()));
  visit_local_peaks(trace, compared.families.size(),
                    [&](local_peak here, const family_bytes& held) {
                      if (here.total <= peak.highest_total) return;
                      if (peak_region on_device = region_of(without_pinned(held, compared));
                          on_device.highest_total > peak.highest_total)
                        peak = std::move(on_device);
                    });
  return peak.most_held;
}

// One of the script's moments may be part of a higher one. The program's region then includes that
// too, so this is the total to compare it with.
std::int64_t highest_total_around(const family_bytes& in_script, const trace_comparison& compared) {
  std::int64_t highest = sum_of(in_script);
  visit_local_peaks(compared.script, in_script.size(),
                    [&](local_peak here, const family_bytes& held) {
                      if (lacks_little_of(in_script, held, compared))
                        highest = std::max(highest, here.total);
                    });
  return highest;
}

family_bytes most_held_by_script(const trace_comparison& compared) {
  family_bytes most(compared.families.size());
  visit_local_peaks(compared.script, most.size(),
                    [&](local_peak, const family_bytes& held) { raise_to(most, held); });
  return most;
}

std::vector<stale_array> differences_at(const peak_region& of_program,
                                        const family_bytes& in_script,
                                        const trace_comparison& compared, const std::string& when) {
  const double tolerated =
      outline_tolerance + outline_relative_tolerance * static_cast<double>(sum_of(in_script));
  const auto gain =
      static_cast<double>(of_program.highest_total - highest_total_around(in_script, compared));
  const auto loss = static_cast<double>(sum_of(in_script) - of_program.highest_total);
  if (gain <= tolerated && loss <= tolerated + compared.estimate_error_in(in_script)) return {};

  // A line that holds no more than it does at another of the script's moments is the less likely
  // cause.
  const family_bytes most_in_script = most_held_by_script(compared);
  family_bytes unexplained = of_program.most_held;
  for (std::size_t family = 0; family < in_script.size(); ++family) {
    if (unexplained[family] <= most_in_script[family])
      unexplained[family] = std::min(unexplained[family], in_script[family]);
  }
  std::vector<stale_array> found = compared.differences(unexplained, in_script, when);
  return found.empty() ? compared.differences(of_program.most_held, in_script, when) : found;
}

}  // namespace

// A moment that is not the peak at this size will be at another, so each is compared.
std::vector<stale_array> differences_of_outline(const trace_comparison& compared) {
  std::vector<stale_array> found;
  visit_local_peaks(compared.script, compared.families.size(),
                    [&](local_peak here, const family_bytes& held) {
                      const std::int64_t step = compared.script.events[here.event].steps_begun;
                      const bool is_like_a_later_step =
                          step != 0 && step != compared.script.events.back().steps_begun;
                      if (found.empty() && !is_like_a_later_step)
                        found = differences_at(matching_region_of(held, compared), held, compared,
                                               "at one of its highest moments");
                    });
  if (!found.empty()) return found;
  return differences_at(region_of(held_at_peak(compared.program, compared)),
                        held_at_peak(compared.script, compared), compared, "at the peak");
}

std::vector<stale_array> kept_beyond_outline(const trace_comparison& compared, std::int64_t steps) {
  family_bytes held(compared.families.size());
  family_bytes kept = held;
  for (const trace_event& change : compared.program.events) {
    if (change.steps_begun >= steps) break;
    const std::size_t family = compared.program.family_of_site[change.site];
    held[family] += change.bytes;
    kept[family] =
        2 * change.steps_begun <= steps ? held[family] : std::min(kept[family], held[family]);
  }
  kept = without_pinned(std::move(kept), compared);
  // An array that the program no longer has keeps its bytes, since it may only be renamed.
  family_bytes in_script = most_held_by_script(compared);
  for (const std::size_t family : compared.program.family_of_site)
    in_script[family] = std::min(in_script[family], kept[family]);
  const auto gain = static_cast<double>(sum_of(kept) - sum_of(in_script));
  if (gain <= outline_tolerance + compared.estimate_error_in(in_script)) return {};
  return compared.differences(kept, in_script, "between steps");
}

}  // namespace vramledger
