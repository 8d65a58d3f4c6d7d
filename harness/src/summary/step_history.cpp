#include "summary/step_history.hpp"

#include <algorithm>

#include "data/known_libraries.hpp"
#include "ledger/loop_finder.hpp"
#include "support/text.hpp"
#include "symbols/function_names.hpp"

namespace vramledger {
namespace {

constexpr std::int64_t fewest_steps = launch_history::fewest_steps;
static_assert(fewest_steps == 4 * shortest_window);

class kernel_namer {
 public:
  explicit kernel_namer(const launch_history& history) : names_(history.kernels.size()) {
    constexpr std::size_t longest = 64;
    for (kernel_id id = launch_history::first_kernel; id < names_.size(); ++id) {
      const std::string name = readable_kernel_name(history.names[history.kernels[id].name]);
      // A name that is cut short still does as a glob.
      names_[id] = stored_form_of(name.size() > longest ? name.substr(0, longest) + "*" : name);
      if (name.empty()) names_[id] = "(unnamed)";
    }
  }

  [[nodiscard]] bool is_in(const kernel_loop& loop, const std::string& name) const {
    return std::ranges::any_of(loop.kernels, [&](kernel_id id) { return names_[id] == name; });
  }

  // The first that is the user's own and has its name to itself, and so would do for --step-kernel.
  [[nodiscard]] std::string best_of(const kernel_loop& loop) const {
    const auto flaws_of = [&](kernel_id id) {
      return std::pair(is_foreign_function(names_[id]), std::ranges::count(names_, names_[id]) > 1);
    };
    return names_[std::ranges::min(loop.kernels, {}, flaws_of)];
  }

 private:
  std::vector<std::string> names_;
};

step_history history_of_marked_steps(const step_clock& clock) {
  step_history history{.steps = clock.steps,
                       .warmup = clock.steps == 0 ? 0 : clock.warmup(),
                       .windows = clock.windows(),
                       .end_bucket = clock.used_buckets()};
  std::ranges::transform(clock.ends, history.ends.begin(),
                         [&](std::int64_t end) { return std::min(end, clock.steps); });
  return history;
}

// The bucket after the first that ends at or past so many steps.
std::uint32_t edge_at(const step_history& history, std::int64_t steps) {
  std::uint32_t bucket = 0;
  while (bucket + 1 < history.end_bucket && history.ends[bucket] < steps) ++bucket;
  return bucket + 1;
}

// The edges are chosen by the count of steps alone, and so are the same in every run of that count.
std::optional<growth_windows> windows_in(const step_history& history) {
  if (history.end_bucket == 0) return std::nullopt;
  const std::int64_t stride = stride_for(history.steps);
  const std::int64_t reached = history.ends[history.end_bucket - 1];
  // Cuts at another kernel of the loop may stop one launch short.
  const std::int64_t after_warmup = std::min(history.steps, reached + 1) - history.warmup;
  const std::int64_t length = after_warmup / 3 / stride * stride;
  const std::int64_t start = reached / stride * stride - 3 * length;

  growth_windows windows{.edges = {edge_at(history, std::max<std::int64_t>(start, 1))}};
  for (std::size_t window = 0; window < windows.lengths.size(); ++window) {
    const std::uint32_t end =
        edge_at(history, start + static_cast<std::int64_t>(window + 1) * length);
    windows.edges[window + 1] = end;
    windows.lengths[window] = history.ends[end - 1] - history.ends[windows.edges[window] - 1];
    if (length < shortest_window || windows.lengths[window] <= 0) return std::nullopt;
  }
  windows.blurred = {edge_at(history, start + length - stride),
                     edge_at(history, start + length + stride)};
  return windows;
}

// Each launch ends a step. What follows the last holds the teardown, whose low level would hide a
// leak, and what precedes the first is the set-up.
step_history history_of_launches(const ledger_state& state, kernel_id id, step_kernel named) {
  const kernel_row& kernel = state.launches.kernels[id];
  const bucket_levels& calls_by = state.launches.kernels[launch_history::all_calls].launches_by;
  const std::int64_t given_warmup = state.clock.given_warmup;
  step_history history{.steps = kernel.launches,
                       .warmup = given_warmup < 0 ? kernel.launches / 4 : given_warmup,
                       .kernel = std::move(named),
                       .counted_kernel = id,
                       .ends = kernel.launches_by};
  while (history.end_bucket < state.clock.current && calls_by[history.end_bucket] <= kernel.last)
    ++history.end_bucket;
  history.first_bucket = std::min(edge_at(history, 1), history.end_bucket);
  history.windows = windows_in(history);
  return history;
}

step_history history_of_calls(const ledger_state& state) {
  step_history history{.end_bucket = state.clock.current + 1,
                       .ends = state.launches.kernels[launch_history::all_calls].launches_by};
  history.ends[state.clock.current] = state.launches.calls() + 1;  // the last frees come after
  return history;
}

std::optional<step_history> history_of_found_loop(
    const ledger_state& state, const std::optional<repeated_kernel>& remembered) {
  const std::vector<kernel_loop> loops = find_loops(state.launches, fewest_steps);
  if (loops.empty()) return std::nullopt;
  const kernel_namer names(state.launches);
  const auto same = std::ranges::find_if(loops, [&](const kernel_loop& loop) {
    return remembered && remembered->launches.value_or(loop.turns) == loop.turns &&
           names.is_in(loop, remembered->name);
  });
  const kernel_loop& loop = same != loops.end() ? *same : loops.front();
  // The kernel that cut the buckets gives the most exact figures.
  const kernel_id cutter = state.launches.likeliest;
  const kernel_id counted = std::ranges::count(loop.kernels, cutter) > 0 ? cutter : loop.kernels[0];
  step_history history = history_of_launches(
      state, counted, {same != loops.end() ? remembered->name : names.best_of(loop), true});
  // A loop that is too brief to show growth is none, unless the user's warm-up made it so.
  if (!history.windows && state.clock.given_warmup < 0) return std::nullopt;
  return history;
}

}  // namespace

step_history history_of(const ledger_state& state, const step_search& search) {
  const launch_history& launches = state.launches;
  if (launches.is_kept == 0) return history_of_marked_steps(state.clock);
  if (launches.kernels[launch_history::named_kernels].launches > 0)
    return history_of_launches(state, launch_history::named_kernels, {});
  if (launches.has_frameworks_steps()) {
    return history_of_launches(
        state, launch_history::frameworks_steps,
        {.name = "optimizer.step", .was_found = true, .is_the_optimizer = true});
  }
  if (search.finds_loop) {
    if (auto found = history_of_found_loop(state, search.remembered)) return *std::move(found);
  }
  return history_of_calls(state);
}

std::vector<repeated_kernel> kernels_like_steps(const launch_history& launches) {
  const kernel_namer names(launches);
  std::vector<repeated_kernel> kernels;
  for (const kernel_loop& loop : find_loops(launches, fewest_steps))
    kernels.push_back({names.best_of(loop), loop.turns});
  return kernels;
}

}  // namespace vramledger
