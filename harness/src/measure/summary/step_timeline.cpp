#include "measure/summary/step_timeline.hpp"

#include <algorithm>

#include "common/base/glob.hpp"
#include "common/known/function_names.hpp"
#include "common/known/libraries.hpp"
#include "common/support/text.hpp"
#include "ledger/cut_schedule.hpp"
#include "ledger/loop_finder.hpp"

namespace vramledger {
namespace {

constexpr std::int64_t fewest_steps = clock_state::fewest_steps;
static_assert(fewest_steps == 4 * shortest_window);

class kernel_namer {
 public:
  explicit kernel_namer(const clock_state& clock) : names_(clock.kernels.size()) {
    constexpr std::size_t longest = 64;
    for (kernel_id id = clock_state::first_kernel; id < names_.size(); ++id) {
      const std::string name = readable_kernel_name(clock.names[clock.kernels[id].name]);
      // A name that is cut short still works as a glob.
      names_[id] = stored_form_of(name.size() > longest ? name.substr(0, longest) + "*" : name);
      if (name.empty()) names_[id] = "(unnamed)";
    }
  }

  // A baseline's kernel may be the glob that the user gave.
  [[nodiscard]] bool is_in(const kernel_loop& loop, const std::string& name) const {
    return std::ranges::any_of(loop.kernels, [&](kernel_id id) {
      return glob_matches(name, names_[id]) || glob_matches("*::" + name, names_[id]);
    });
  }

  // The name of the loop's first kernel that is the user's own and has a unique name, so that it
  // would work with --step-kernel.
  [[nodiscard]] std::string best_of(const kernel_loop& loop) const {
    const auto flaws_of = [&](kernel_id id) {
      return std::pair(is_foreign_function(names_[id]), std::ranges::count(names_, names_[id]) > 1);
    };
    return names_[std::ranges::min(loop.kernels, {}, flaws_of)];
  }

 private:
  std::vector<std::string> names_;
};

// The index just past the first point that reaches this many steps.
std::size_t edge_at(const step_timeline& timeline, std::int64_t steps) {
  if (steps <= 0) return 0;
  const auto found =
      std::ranges::lower_bound(timeline.points, steps, {}, &step_timeline::point::steps);
  return std::min<std::size_t>(found - timeline.points.begin() + 1, timeline.points.size());
}

// The edges depend only on the number of steps, so they are the same in every run of that length.
std::optional<growth_windows> windows_in(const step_timeline& timeline, const cut_schedule& cuts) {
  if (timeline.points.empty() || timeline.steps != cuts.iterations) return std::nullopt;
  const bool is_marked = timeline.row == clock_state::marked_steps;
  const std::int64_t stride = cuts.stride();
  const std::int64_t reached = timeline.points.back().steps;
  // Cuts at another kernel of the loop may stop one launch short.
  const std::int64_t after_warmup = std::min(timeline.steps, reached + 1) - timeline.warmup;
  const std::int64_t length = after_warmup / 3 / stride * stride;
  const std::int64_t start = reached - (reached - cuts.warmup) % stride - 3 * length;
  if (length < shortest_window) return std::nullopt;

  // What precedes a kernel's first launch is the setup, and in no point.
  const std::int64_t before_points = is_marked ? 0 : 1;
  growth_windows windows{.edges = {start > before_points ? edge_at(timeline, start) : 0}};
  for (std::size_t window = 0; window < windows.lengths.size(); ++window) {
    const std::size_t first = windows.edges[window];
    const std::size_t end =
        edge_at(timeline, start + static_cast<std::int64_t>(window + 1) * length);
    if (end <= first) return std::nullopt;
    windows.edges[window + 1] = end;
    windows.lengths[window] = timeline.points[end - 1].steps -
                              (first == 0 ? before_points : timeline.points[first - 1].steps);
  }
  if (is_marked) {
    windows.edges[3] = timeline.points.size();  // the steps after the last cut join the last window
  } else {
    windows.uncertain_edge = {edge_at(timeline, start + length - stride),
                              edge_at(timeline, start + length + stride)};
  }
  return windows;
}

// For a loop with too few iterations or cuts to show growth. Its later half gives the levels.
std::optional<growth_windows> one_window_in(const step_timeline& timeline) {
  const std::int64_t length = std::max<std::int64_t>(timeline.steps / 6, 1);
  const std::size_t first =
      edge_at(timeline, std::max(timeline.steps - 3 * length, timeline.warmup));
  if (timeline.steps < 4 || first >= timeline.points.size()) return std::nullopt;
  return growth_windows{.edges = {first, first, first, timeline.points.size()},
                        .lengths = {length, length, length}};
}

// Each launch of the row ends a step. A kernel's timeline leaves out the setup before its first
// launch, and the teardown after its last, whose low level would hide a leak.
step_timeline timeline_of_row(const clock_state& clock, kernel_id row,
                              std::optional<step_kernel> named) {
  const kernel_row& kernel = clock.kernels[row];
  const bool is_marked = row == clock_state::marked_steps;
  step_timeline timeline{
      .row = row,
      .steps = kernel.launches,
      .warmup = clock.given_warmup < 0 ? kernel.launches / 4 : clock.given_warmup,
      .kernel = std::move(named)};
  const cut_schedule cuts = cut_schedule::of_steps(clock, row, kernel.launches);
  std::optional<step_timeline::point> unfinished;
  std::int64_t last_cut = 0;
  for (std::uint32_t bucket = 0; bucket <= clock.current; ++bucket) {
    const std::int64_t count = clock.count_by(row, bucket);
    const bool is_past_the_last =
        bucket == clock.current || clock.count_by(clock_state::all_calls, bucket) > kernel.last;
    if (!is_marked && is_past_the_last) break;
    if (count <= clock.count_before(row, bucket) || count <= last_cut) continue;
    unfinished = {bucket, count};
    if (!is_marked && last_cut == 0) {
      timeline.first_bucket = bucket + 1;
    } else if (count >= cuts.next_after(last_cut)) {
      timeline.points.push_back(*unfinished);
    } else {
      continue;
    }
    unfinished.reset();
    last_cut = count;
  }
  if (unfinished) timeline.points.push_back(*unfinished);
  timeline.windows = windows_in(timeline, cuts);
  return timeline;
}

// For a run with no steps, which still gets a chart.
step_timeline timeline_of_calls(const clock_state& clock) {
  step_timeline timeline;
  if (clock.counts_launches == 0) return timeline;
  for (std::uint32_t bucket = 0; bucket <= clock.current; ++bucket)
    timeline.points.push_back({bucket, clock.count_by(clock_state::all_calls, bucket)});
  ++timeline.points.back().steps;  // the last frees come after
  return timeline;
}

step_timeline timeline_of_optimizer(const clock_state& clock) {
  return timeline_of_row(clock, clock_state::framework_steps,
                         step_kernel{.name = "optimizer.step",
                                     .was_found = true,
                                     .is_the_optimizer = true,
                                     .is_replayed = clock.has_replayed_steps != 0});
}

step_timeline timeline_of_loop(const clock_state& clock, const kernel_loop& loop,
                               std::string name) {
  // The kernel that cut the buckets gives the most exact figures.
  const bool has_cut = std::ranges::count(loop.kernels, clock.likeliest_step) > 0;
  return timeline_of_row(clock, has_cut ? clock.likeliest_step : loop.kernels[0],
                         step_kernel{.name = std::move(name), .was_found = true});
}

// While marked steps repeat, launch callbacks are off, and only a graph's kernels are counted.
bool was_fully_counted(const clock_state& clock, const kernel_loop& loop) {
  const kernel_row& marks = clock.marks();
  return clock.has_missed_launches == 0 || loop.first > marks.last ||
         loop.iterations + 1 >= marks.launches;
}

// True if, for example, a few optimizer steps only prepare for a much longer loop without one.
bool dwarfs_the_optimizer(const clock_state& clock, const kernel_loop& loop) {
  const kernel_row& optimizer = clock.kernels[clock_state::framework_steps];
  const kernel_row& kernel = clock.kernels[loop.kernels[0]];
  return loop.iterations > often * optimizer.launches && kernel.last / often > optimizer.last;
}

std::optional<step_timeline> timeline_of_found_loop(const clock_state& clock,
                                                    const std::optional<repeated_kernel>& stored) {
  std::vector<kernel_loop> loops = find_loops(clock, fewest_steps);
  if (clock.has_framework_steps())
    std::erase_if(loops,
                  [&](const kernel_loop& loop) { return !dwarfs_the_optimizer(clock, loop); });
  const kernel_namer names(clock);
  const auto is_stored = [&](const kernel_loop& loop) {
    return stored && names.is_in(loop, stored->name);
  };
  // Clang 14 cannot compile the subrange that the form in std::ranges returns.
  std::stable_partition(loops.begin(), loops.end(), [&](const kernel_loop& loop) {
    return is_stored(loop) && stored->launches.value_or(loop.iterations) == loop.iterations;
  });
  for (const kernel_loop& loop : loops) {
    step_timeline timeline =
        timeline_of_loop(clock, loop, is_stored(loop) ? stored->name : names.best_of(loop));
    // Skip a loop that is too short for windows, unless the user's warm-up is what made it so.
    if (timeline.windows || clock.given_warmup >= 0) return timeline;
  }
  return std::nullopt;
}

}  // namespace

step_timeline timeline_of(const clock_state& clock, const step_search& search) {
  if (clock.has_marks()) return timeline_of_row(clock, clock_state::marked_steps, std::nullopt);
  if (clock.kernels[clock_state::named_kernels].launches > 0)
    return timeline_of_row(clock, clock_state::named_kernels, step_kernel{});
  if (search.finds_loop) {
    if (auto found = timeline_of_found_loop(clock, search.stored)) return *std::move(found);
    if (clock.has_framework_steps()) return timeline_of_optimizer(clock);
  }
  return timeline_of_calls(clock);
}

std::optional<step_timeline> timeline_of_step(const clock_state& clock, const step_kernel& step,
                                              short_loop if_short) {
  const auto with_a_window = [&](step_timeline timeline) {
    if (!timeline.windows && if_short == short_loop::gives_levels)
      timeline.windows = one_window_in(timeline);
    return timeline;
  };
  if (step.is_the_optimizer) return with_a_window(timeline_of_optimizer(clock));
  const kernel_namer names(clock);
  for (const kernel_loop& loop : find_loops(clock, 1)) {
    if (!names.is_in(loop, step.name)) continue;
    step_timeline timeline = with_a_window(timeline_of_loop(clock, loop, step.name));
    if (!was_fully_counted(clock, loop)) timeline.windows.reset();
    return timeline;
  }
  return std::nullopt;
}

std::vector<step_timeline> timelines_of_all_loops(const clock_state& clock) {
  std::vector<step_timeline> timelines{timeline_of_row(clock, clock_state::marked_steps, {}),
                                       timeline_of_optimizer(clock)};
  const kernel_namer names(clock);
  for (const kernel_loop& loop : find_loops(clock, fewest_steps)) {
    if (was_fully_counted(clock, loop))
      timelines.push_back(timeline_of_loop(clock, loop, names.best_of(loop)));
  }
  std::erase_if(timelines, [](const step_timeline& each) { return !each.windows; });
  return timelines;
}

std::vector<repeated_kernel> kernels_like_steps(const clock_state& clock) {
  const kernel_namer names(clock);
  std::vector<repeated_kernel> kernels;
  for (const kernel_loop& loop : find_loops(clock, fewest_steps))
    kernels.push_back({names.best_of(loop), loop.iterations});
  return kernels;
}

}  // namespace vramledger
