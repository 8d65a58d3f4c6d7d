#include "ledger/loop_finder.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>

#include "common/base/glob.hpp"
#include "common/known/libraries.hpp"

namespace vramledger {
namespace {

// A setup often fills each new array with the same kernel, which looks like a loop. But a real loop
// returns to lines that have allocated before, at least after its first two iterations.
bool only_follows_setup(const kernel_row& kernel) {
  return kernel.gaps_with_new_stack > 2 && 2 * kernel.gaps_with_new_stack >= kernel.launches;
}

// 1 if all gaps are equal, and a half if they deviate by half of their mean.
double evenness_of(const kernel_row& kernel) {
  const double mean = kernel.mean_gap();
  if (mean <= 0) return 0;
  const double variance =
      kernel.squared_gaps / static_cast<double>(kernel.launches - 1) - mean * mean;
  const double evenness = 1 / (1 + 4 * variance / (mean * mean));
  return evenness > 0 ? std::min(evenness, 1.0) : 0;  // a damaged ledger file may give no number
}

// Where one variant makes up half of a symbol's launches, only the variant is kept. The symbol's
// total includes autotuning's trials, whose number differs from run to run.
void drop_symbols_with_a_main_variant(const clock_state& clock, std::vector<kernel_id>& rows) {
  std::vector<bool> is_dropped(clock.kernels.size());
  for (const kernel_id id : rows) {
    const kernel_row& variant = clock.kernels[id];
    if (2 * variant.launches >= clock.kernels[variant.symbol_row].launches)
      is_dropped[variant.symbol_row] = true;
  }
  std::erase_if(rows, [&](kernel_id id) { return is_dropped[id]; });
}

std::vector<kernel_loop> group_into_loops(const clock_state& clock,
                                          std::int64_t fewest_iterations) {
  const auto& kernels = clock.kernels;
  std::vector<kernel_id> repeated;
  for (kernel_id id = clock_state::first_kernel; id < kernels.size(); ++id) {
    if (kernels[id].launches >= fewest_iterations && !only_follows_setup(kernels[id]))
      repeated.push_back(id);
  }
  drop_symbols_with_a_main_variant(clock, repeated);
  std::ranges::stable_sort(repeated, {}, [&](kernel_id id) { return kernels[id].launches; });

  std::vector<kernel_loop> loops;
  for (const kernel_id id : repeated) {
    const kernel_row& kernel = kernels[id];
    const bool joins_latest = !loops.empty() && loops.back().iterations == kernel.launches &&
                              kernel.first < loops.back().last;
    if (!joins_latest) loops.push_back({.iterations = kernel.launches, .first = kernel.first});
    kernel_loop& loop = loops.back();
    loop.kernels.push_back(id);
    loop.last = std::max(loop.last, kernel.last);
    loop.votes += evenness_of(kernel);
  }
  return loops;
}

// Autotuning and setup have loops too, so a loop counts double if no other begins after its end.
void sort_by_rank(std::vector<kernel_loop>& loops) {
  const std::int64_t latest_beginning = std::ranges::max(loops, {}, &kernel_loop::first).first;
  std::ranges::stable_sort(loops, std::greater{}, [&](const kernel_loop& loop) {
    return loop.votes * std::log2(static_cast<double>(loop.iterations)) *
           (loop.last >= latest_beginning ? 2 : 1);
  });
}

double span_of(const kernel_loop& loop) {
  return static_cast<double>(loop.last) - static_cast<double>(loop.first);
}

// Whether two loops share most of their time, as a time step does with its solver's iterations, or
// a neighbour-list rebuild with the time steps.
bool run_together(const kernel_loop& rare, const kernel_loop& frequent) {
  return rare.iterations < frequent.iterations && rare.first < frequent.last &&
         frequent.first < rare.last && span_of(rare) >= 0.5 * span_of(frequent);
}

// How many calls the latest iteration of `rare` took between the times `from` and `to`.
double calls_between(const clock_state& clock, const kernel_loop& rare, std::int64_t from,
                     std::int64_t to) {
  std::vector<double> times;
  for (const kernel_id id : rare.kernels) {
    const std::int64_t last = clock.kernels[id].last;
    if (from < last && last < to) times.push_back(static_cast<double>(last));
  }
  return times.empty() ? 0 : std::ranges::max(times) - std::ranges::min(times) + 1;
}

// Whether `rare` runs in the middle of an iteration of `frequent`. A neighbour-list rebuild does:
// it comes between a step's drift and its forces. A time step never splits a solver's iteration.
bool splits_an_iteration(const clock_state& clock, const kernel_loop& rare,
                         const kernel_loop& frequent) {
  return std::ranges::any_of(rare.kernels, [&](kernel_id id) {
    const kernel_row& before = clock.kernels[clock.kernels[id].follows];
    if (std::abs(before.launches - frequent.iterations) > 2 || before.last >= frequent.last)
      return false;
    // The layers of a forward and a backward pass also run equally often, with the loss between
    // them. They differ in that the rest of that "iteration" is a whole pass long.
    const double rest_of_iteration = static_cast<double>(frequent.last) -
                                     static_cast<double>(before.last) -
                                     calls_between(clock, rare, before.last, frequent.last);
    return rest_of_iteration < before.mean_gap();
  });
}

// A time step begins before its solver's first iteration or ends after its last. A loop that does
// neither is not the step.
bool lies_inside(const kernel_loop& rare, const kernel_loop& frequent) {
  return frequent.first < rare.first && rare.last < frequent.last;
}

// Steps of equal length must have equally many inner iterations. So a strictly periodic loop of 30
// is not the step around a loop of 100, which leaves a remainder of 10.
bool is_out_of_phase(const clock_state& clock, const kernel_loop& rare,
                     const kernel_loop& frequent) {
  const bool is_periodic = evenness_of(clock.kernels[rare.kernels.front()]) > 0.9999;
  const std::int64_t remainder = frequent.iterations % rare.iterations;
  return is_periodic && remainder > 2;
}

bool is_named_like_a_chore(const clock_state& clock, const kernel_loop& loop) {
  return std::ranges::any_of(loop.kernels, [&](kernel_id id) {
    return matches_any(chore_kernels, std::string(clock.names[clock.kernels[id].name]));
  });
}

// Whether `rare` is clearly work that only some steps do, such as output.
bool is_a_rare_phase(const clock_state& clock, const kernel_loop& rare, const kernel_loop& frequent,
                     run_state run) {
  const bool is_even = 2 * frequent.votes > static_cast<double>(frequent.kernels.size());
  return splits_an_iteration(clock, rare, frequent) ||
         (run == run_state::over && is_even && lies_inside(rare, frequent)) ||
         (is_named_like_a_chore(clock, rare) && !is_named_like_a_chore(clock, frequent));
}

// Whether `outer` is the time step around `inner`. A solver's iterations outrank the time step, but
// their number varies with convergence. A periodic report is no time step, and is recognised by
// having few kernels compared with the loop that it reports on.
bool encloses(const clock_state& clock, const kernel_loop& outer, const kernel_loop& inner,
              run_state run) {
  return run_together(outer, inner) && span_of(outer) >= 0.75 * span_of(inner) &&
         outer.votes > std::max(1.5, inner.votes / 3) &&
         !is_a_rare_phase(clock, outer, inner, run) &&
         (run != run_state::over || !is_out_of_phase(clock, outer, inner));
}

// Some kernels run a few extra times, as forces do before the first step. Of two loops with nearly
// the same count, such as 101 and 100, the round one is likely the number that the user set.
bool has_the_rounder_count(const kernel_loop& other, const kernel_loop& first) {
  return first.iterations % 5 != 0 && other.iterations % 10 == 0 &&
         8 * other.iterations >= 7 * first.iterations && run_together(other, first);
}

template <class Prefers>
void bring_forward(std::vector<kernel_loop>& loops, Prefers prefers) {
  const auto better = std::ranges::find_if(loops, prefers);
  if (better != loops.end()) std::rotate(loops.begin(), better, better + 1);
}

}  // namespace

std::vector<kernel_loop> find_loops(const clock_state& clock, std::int64_t fewest_iterations,
                                    run_state run) {
  std::vector<kernel_loop> loops = group_into_loops(clock, fewest_iterations);
  if (loops.empty()) return loops;
  sort_by_rank(loops);
  // A rare phase can have more kernels than the step, and so rank first. The factor of 3 keeps a
  // stage that runs a few times in each step from being taken for the step.
  bring_forward(loops, [&](const kernel_loop& each) {
    const kernel_loop& first = loops.front();
    return each.iterations > 3 * first.iterations && run_together(first, each) &&
           is_a_rare_phase(clock, first, each, run);
  });
  bring_forward(loops,
                [&](const kernel_loop& each) { return encloses(clock, each, loops.front(), run); });
  if (run == run_state::over) {
    bring_forward(
        loops, [&](const kernel_loop& each) { return has_the_rounder_count(each, loops.front()); });
  }
  return loops;
}

}  // namespace vramledger
