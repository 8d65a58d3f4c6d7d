#include "predict/recording/step_cuts.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace vramledger {
namespace {

using cut_list = std::vector<std::size_t>;

std::span<const trace_event> events_between(const block_trace& trace, std::size_t begin,
                                            std::size_t end) {
  return std::span(trace.events).subspan(begin, end - begin);
}

std::set<event_key> event_keys_in(std::span<const trace_event> events) {
  std::set<event_key> keys;
  for (const trace_event& change : events) keys.insert(event_key_of(change));
  return keys;
}

// A step's kernel is launched somewhere inside the step, so a cut at the launch is too late. A site
// that allocates both before the first launch and between later ones belongs to the step that
// follows.
void move_cuts_before_temporaries(const block_trace& trace, cut_list& cuts) {
  const cut_list launches = cuts;
  const std::set<event_key> in_setup = event_keys_in(events_between(trace, 0, launches.front()));
  const std::set<event_key> in_steps =
      event_keys_in(events_between(trace, launches.front(), launches.back()));
  const auto leads_in = [&](const trace_event& change) {
    return !change.is_free() && in_setup.contains(event_key_of(change)) &&
           in_steps.contains(event_key_of(change));
  };
  std::ptrdiff_t most_in_a_step = 0;
  for (std::size_t step = 1; step < launches.size(); ++step) {
    const auto gap = events_between(trace, launches[step - 1], launches[step]);
    cuts[step] = launches[step - 1] + (std::ranges::find_if(gap, leads_in) - gap.begin());
    most_in_a_step = std::max(most_in_a_step, std::ranges::count_if(gap, leads_in));
  }
  for (std::size_t index = launches.front(); index-- > 0 && most_in_a_step > 0;) {
    if (!leads_in(trace.events[index])) continue;
    cuts.front() = index;
    --most_in_a_step;
  }
}

std::int64_t blocks_gained_in(std::span<const trace_event> events) {
  return std::ssize(events) - 2 * std::ranges::count_if(events, &trace_event::is_free);
}

// How many blocks the last step should gain, if the steps before it repeat.
std::int64_t expected_gain(const block_trace& trace, const cut_list& cuts) {
  std::vector<std::int64_t> gains;
  for (std::size_t step = 1; step < cuts.size(); ++step)
    gains.push_back(blocks_gained_in(events_between(trace, cuts[step - 1], cuts[step])));
  constexpr std::ptrdiff_t fewest_compared = 3;
  for (std::ptrdiff_t period = 1; period + 1 + fewest_compared <= std::ssize(gains); ++period) {
    // The first steps may still make what stays.
    const auto first = gains.begin() + std::max(std::ssize(gains) / 2, period + 1);
    if (std::equal(first, gains.end(), first - period)) return gains.end()[-period];
  }
  return 0;
}

// Nothing marks the teardown, so the last step is taken to last for as long as the program repeats
// the events of earlier steps.
std::size_t start_of_teardown(const block_trace& trace, const cut_list& cuts,
                              std::size_t earliest) {
  const std::set<event_key> in_steps = event_keys_in(events_between(trace, cuts.front(), earliest));
  const std::int64_t expected = expected_gain(trace, cuts);
  std::int64_t gain = blocks_gained_in(events_between(trace, cuts.back(), earliest));
  std::size_t start = earliest;
  for (std::size_t index = earliest;
       index < trace.events.size() && in_steps.contains(event_key_of(trace.events[index]));
       ++index) {
    gain += trace.events[index].is_free() ? -1 : 1;
    if (gain == expected) start = index + 1;
  }
  return start;
}

}  // namespace

std::vector<std::size_t> step_cuts_in(const block_trace& trace) {
  cut_list cuts;
  for (std::int64_t step = 1; step <= trace.steps; ++step)
    cuts.push_back(std::ranges::lower_bound(trace.events, step, {}, &trace_event::steps_begun) -
                   trace.events.begin());
  if (cuts.empty()) return cuts;
  const std::size_t surely_in_last_step = std::max(cuts.back(), trace.end_of_marked_steps);
  if (trace.steps_are_launches) move_cuts_before_temporaries(trace, cuts);
  cuts.push_back(start_of_teardown(trace, cuts, surely_in_last_step));
  return cuts;
}

}  // namespace vramledger
