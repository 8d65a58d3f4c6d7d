#include "predict/recording/outline_check.hpp"

#include <algorithm>
#include <numeric>

#include "predict/recording/local_peaks.hpp"

namespace vramledger {
namespace {

// A pool's blocks depend on what it has handed out before.
constexpr double outline_allowance = 1 * mib;
constexpr double outline_share_allowed = 0.01;

// An outline has none of them.
family_bytes without_pinned(family_bytes held, const side_by_side& both) {
  for (std::size_t family = 0; family < held.size(); ++family) {
    if (both.families[family].measure == gauge::pinned) held[family] = 0;
  }
  return held;
}

std::int64_t sum_of(const family_bytes& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0});
}

// A stretch of a trace around one moment.
struct plateau {
  std::int64_t highest_total = 0;
  family_bytes most_held;
};

void raise_to(family_bytes& most, const family_bytes& held) {
  std::ranges::transform(most, held, most.begin(), std::ranges::max);
}

// It reaches both ways for as long as the program has what the script holds there.
plateau plateau_around(summit start, const family_bytes& in_script, const side_by_side& both) {
  constexpr std::int64_t small_workspace = 64 * kib;
  const std::span<const trace_event> events = both.program.events;
  const family_bytes at_start =
      without_pinned(held_at(start, both.program, in_script.size()), both);
  plateau around{sum_of(at_start), at_start};
  for (const int direction : {1, -1}) {
    family_bytes held = at_start;
    for (std::size_t index = start.event + (direction > 0 ? 1 : 0); index < events.size();
         index += direction) {
      const std::size_t family = both.program.family_of_site[events[index].site];
      if (both.families[family].measure == gauge::pinned) continue;
      held[family] += direction * events[index].bytes;
      if (held[family] + small_workspace < std::min(in_script[family], at_start[family])) break;
      around.highest_total = std::max(around.highest_total, sum_of(held));
      raise_to(around.most_held, held);
    }
  }
  return around;
}

plateau plateau_of(family_bytes held) {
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
                     const side_by_side& both) {
  return static_cast<double>(shortfall_of(held, in_script)) <=
         outline_allowance + both.slack_in(in_script);
}

// Where the program is at one of the script's moments. If it nowhere has all that the script holds,
// an array is gone or renamed, and it is the moment most like that.
plateau counterpart_of(const family_bytes& in_script, const side_by_side& both) {
  const std::int64_t total = sum_of(in_script);
  std::pair<bool, std::int64_t> least_distance(true,
                                               INT64_MAX);  // whether it lacks something, first
  summit nearest;
  // What it lacks of an array that it still has counts twice, since no new name explains that.
  family_bytes of_same_names(in_script.size());
  for (const std::size_t family : both.program.family_of_site)
    of_same_names[family] = in_script[family];
  walk_summits(both.program, in_script.size(), [&](summit here, const family_bytes& held) {
    const std::pair distance(!lacks_little_of(in_script, held, both),
                             shortfall_of(held, in_script) + shortfall_of(held, of_same_names) +
                                 2 * std::abs(sum_of(without_pinned(held, both)) - total));
    if (distance >= least_distance) return;
    least_distance = distance;
    nearest = here;
  });
  if (!least_distance.first) return plateau_around(nearest, in_script, both);
  return plateau_of(without_pinned(held_at(nearest, both.program, in_script.size()), both));
}

family_bytes held_at_peak(const compared_trace& trace, const side_by_side& both) {
  plateau peak = plateau_of(family_bytes(both.families.size()));
  walk_summits(trace, both.families.size(), [&](summit here, const family_bytes& held) {
    if (here.total <= peak.highest_total) return;
    if (plateau on_device = plateau_of(without_pinned(held, both));
        on_device.highest_total > peak.highest_total)
      peak = std::move(on_device);
  });
  return peak.most_held;
}

// A moment may lie within a higher one of the script's own, and the plateau around it then too.
std::int64_t highest_total_around(const family_bytes& in_script, const side_by_side& both) {
  std::int64_t highest = sum_of(in_script);
  walk_summits(both.script, in_script.size(), [&](summit here, const family_bytes& held) {
    if (lacks_little_of(in_script, held, both)) highest = std::max(highest, here.total);
  });
  return highest;
}

family_bytes most_held_by_script(const side_by_side& both) {
  family_bytes most(both.families.size());
  walk_summits(both.script, most.size(),
               [&](summit, const family_bytes& held) { raise_to(most, held); });
  return most;
}

std::vector<stale_array> differences_at(const plateau& of_program, const family_bytes& in_script,
                                        const side_by_side& both, const std::string& moment) {
  const double allowance =
      outline_allowance + outline_share_allowed * static_cast<double>(sum_of(in_script));
  const auto gain =
      static_cast<double>(of_program.highest_total - highest_total_around(in_script, both));
  const auto loss = static_cast<double>(sum_of(in_script) - of_program.highest_total);
  if (gain <= allowance && loss <= allowance + both.slack_in(in_script)) return {};

  // A line that holds no more than it does at another of the script's moments is the less likely
  // cause.
  const family_bytes most_in_script = most_held_by_script(both);
  family_bytes unexplained = of_program.most_held;
  for (std::size_t family = 0; family < in_script.size(); ++family) {
    if (unexplained[family] <= most_in_script[family])
      unexplained[family] = std::min(unexplained[family], in_script[family]);
  }
  std::vector<stale_array> found = both.differences(unexplained, in_script, moment);
  return found.empty() ? both.differences(of_program.most_held, in_script, moment) : found;
}

}  // namespace

// A moment that is not the peak at this size will be at another, so each is compared.
std::vector<stale_array> differences_of_outline(const side_by_side& both) {
  std::vector<stale_array> found;
  walk_summits(both.script, both.families.size(), [&](summit here, const family_bytes& held) {
    const std::int64_t step = both.script.events[here.event].steps_begun;
    const bool is_like_a_later_step = step != 0 && step != both.script.events.back().steps_begun;
    if (found.empty() && !is_like_a_later_step)
      found =
          differences_at(counterpart_of(held, both), held, both, "at one of its highest moments");
  });
  if (!found.empty()) return found;
  return differences_at(plateau_of(held_at_peak(both.program, both)),
                        held_at_peak(both.script, both), both, "at the peak");
}

std::vector<stale_array> kept_beyond_outline(const side_by_side& both, std::int64_t steps) {
  family_bytes held(both.families.size());
  family_bytes kept = held;
  for (const trace_event& change : both.program.events) {
    if (change.steps_begun >= steps) break;
    const std::size_t family = both.program.family_of_site[change.site];
    held[family] += change.bytes;
    kept[family] =
        2 * change.steps_begun <= steps ? held[family] : std::min(kept[family], held[family]);
  }
  kept = without_pinned(std::move(kept), both);
  // One that the program no longer has stays, since it may only be renamed.
  family_bytes in_script = most_held_by_script(both);
  for (const std::size_t family : both.program.family_of_site)
    in_script[family] = std::min(in_script[family], kept[family]);
  const auto gain = static_cast<double>(sum_of(kept) - sum_of(in_script));
  if (gain <= outline_allowance + both.slack_in(in_script)) return {};
  return both.differences(kept, in_script, "between steps");
}

}  // namespace vramledger
