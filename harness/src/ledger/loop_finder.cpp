#include "ledger/loop_finder.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>

#include "common/base/glob.hpp"
#include "common/known/libraries.hpp"

namespace vramledger {
namespace {

// Set-up often fills each new array with one kernel. A loop differs in that it comes back to lines
// that have allocated before. Its first two turns may still find new ones.
bool only_follows_setup(const kernel_row& kernel) {
  return kernel.novel_gaps > 2 && 2 * kernel.novel_gaps >= kernel.launches;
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

// The sum holds the trials of tuning too, and those differ from run to run.
void drop_symbols_with_a_main_variant(const clock_state& clock, std::vector<kernel_id>& rows) {
  std::vector<bool> is_dropped(clock.kernels.size());
  for (const kernel_id id : rows) {
    const kernel_row& variant = clock.kernels[id];
    if (2 * variant.launches >= clock.kernels[variant.symbols_row].launches)
      is_dropped[variant.symbols_row] = true;
  }
  std::erase_if(rows, [&](kernel_id id) { return is_dropped[id]; });
}

std::vector<kernel_loop> group_into_loops(const clock_state& clock, std::int64_t fewest_turns) {
  const auto& kernels = clock.kernels;
  std::vector<kernel_id> repeated;
  for (kernel_id id = clock_state::first_kernel; id < kernels.size(); ++id) {
    if (kernels[id].launches >= fewest_turns && !only_follows_setup(kernels[id]))
      repeated.push_back(id);
  }
  drop_symbols_with_a_main_variant(clock, repeated);
  std::ranges::stable_sort(repeated, {}, [&](kernel_id id) { return kernels[id].launches; });

  std::vector<kernel_loop> loops;
  for (const kernel_id id : repeated) {
    const kernel_row& kernel = kernels[id];
    const bool joins_latest =
        !loops.empty() && loops.back().turns == kernel.launches && kernel.first < loops.back().last;
    if (!joins_latest) loops.push_back({.turns = kernel.launches, .first = kernel.first});
    kernel_loop& loop = loops.back();
    loop.kernels.push_back(id);
    loop.last = std::max(loop.last, kernel.last);
    loop.votes += evenness_of(kernel);
  }
  return loops;
}

// Tuning and set-up have loops too, so a loop counts double if no other begins after its end.
void sort_by_weight(std::vector<kernel_loop>& loops) {
  const std::int64_t latest_beginning = std::ranges::max(loops, {}, &kernel_loop::first).first;
  std::ranges::stable_sort(loops, std::greater{}, [&](const kernel_loop& loop) {
    return loop.votes * std::log2(static_cast<double>(loop.turns)) *
           (loop.last >= latest_beginning ? 2 : 1);
  });
}

double span_of(const kernel_loop& loop) {
  return static_cast<double>(loop.last) - static_cast<double>(loop.first);
}

// As a time step and its solver's iterations do, or a neighbour rebuild and the time steps.
bool run_together(const kernel_loop& rare, const kernel_loop& frequent) {
  return rare.turns < frequent.turns && rare.first < frequent.last && frequent.first < rare.last &&
         span_of(rare) >= 0.5 * span_of(frequent);
}

// How many calls the latest turn of `rare` took, as far as it lies between two moments.
double calls_between(const clock_state& clock, const kernel_loop& rare, std::int64_t from,
                     std::int64_t to) {
  std::vector<double> moments;
  for (const kernel_id id : rare.kernels) {
    const std::int64_t last = clock.kernels[id].last;
    if (from < last && last < to) moments.push_back(static_cast<double>(last));
  }
  return moments.empty() ? 0 : std::ranges::max(moments) - std::ranges::min(moments) + 1;
}

// A rebuild comes between a step's drift and its forces. A time step never cuts into an iteration.
bool cuts_into_a_turn(const clock_state& clock, const kernel_loop& rare,
                      const kernel_loop& frequent) {
  return std::ranges::any_of(rare.kernels, [&](kernel_id id) {
    const kernel_row& before = clock.kernels[clock.kernels[id].follows];
    if (std::abs(before.launches - frequent.turns) > 2 || before.last >= frequent.last)
      return false;
    // The layers of a forward and of a backward pass run equally often too, with the loss between
    // them. But the rest of that "turn" is a whole pass.
    const double rest_of_turn = static_cast<double>(frequent.last) -
                                static_cast<double>(before.last) -
                                calls_between(clock, rare, before.last, frequent.last);
    return rest_of_turn < before.mean_gap();
  });
}

// A time step begins before its first iteration, or ends after its last.
bool lies_inside(const kernel_loop& rare, const kernel_loop& frequent) {
  return frequent.first < rare.first && rare.last < frequent.last;
}

// Steps of one length would all have as many iterations.
bool is_out_of_phase(const clock_state& clock, const kernel_loop& rare,
                     const kernel_loop& frequent) {
  const bool is_periodic = evenness_of(clock.kernels[rare.kernels.front()]) > 0.9999;
  const std::int64_t remainder = frequent.turns % rare.turns;
  return is_periodic && remainder > 2;
}

bool is_named_like_a_chore(const clock_state& clock, const kernel_loop& loop) {
  return std::ranges::any_of(loop.kernels, [&](kernel_id id) {
    return matches_any(chore_kernels, std::string(clock.names[clock.kernels[id].name]));
  });
}

// Whether the rarer of two loops is surely something that only some steps do.
bool is_a_rare_phase(const clock_state& clock, const kernel_loop& rare, const kernel_loop& frequent,
                     run_state run) {
  const bool is_even = 2 * frequent.votes > static_cast<double>(frequent.kernels.size());
  return cuts_into_a_turn(clock, rare, frequent) ||
         (run == run_state::over && is_even && lies_inside(rare, frequent)) ||
         (is_named_like_a_chore(clock, rare) && !is_named_like_a_chore(clock, frequent));
}

// A solver's iterations outweigh the time step around them, but their number is not the user's to
// set. A rare report is no such step: it has few kernels beside the loop that it reports on.
bool encloses(const clock_state& clock, const kernel_loop& outer, const kernel_loop& inner,
              run_state run) {
  return run_together(outer, inner) && span_of(outer) >= 0.75 * span_of(inner) &&
         outer.votes > std::max(1.5, inner.votes / 3) &&
         !is_a_rare_phase(clock, outer, inner, run) &&
         (run != run_state::over || !is_out_of_phase(clock, outer, inner));
}

// A code computes its forces once before the first step, and in a minimizer. Of loops that keep
// nearly the same pace, the one whose count a person has set is likely to have a round one.
bool has_the_rounder_count(const kernel_loop& other, const kernel_loop& first) {
  return first.turns % 5 != 0 && other.turns % 10 == 0 && 8 * other.turns >= 7 * first.turns &&
         run_together(other, first);
}

template <class Prefers>
void bring_forward(std::vector<kernel_loop>& loops, Prefers prefers) {
  const auto better = std::ranges::find_if(loops, prefers);
  if (better != loops.end()) std::rotate(loops.begin(), better, better + 1);
}

}  // namespace

std::vector<kernel_loop> find_loops(const clock_state& clock, std::int64_t fewest_turns,
                                    run_state run) {
  std::vector<kernel_loop> loops = group_into_loops(clock, fewest_turns);
  if (loops.empty()) return loops;
  sort_by_weight(loops);
  // A rare phase can have more kernels than the step has. A layer or a stage runs only a few times
  // in a step, and is no reason to take the step for one.
  bring_forward(loops, [&](const kernel_loop& each) {
    const kernel_loop& first = loops.front();
    return each.turns > 3 * first.turns && run_together(first, each) &&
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
