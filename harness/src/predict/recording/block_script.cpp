#include "predict/recording/block_script.hpp"

#include <algorithm>
#include <numeric>

#include "predict/recording/free_order.hpp"
#include "predict/recording/part_formulas.hpp"

namespace vramledger {
namespace {

using event_span = std::span<const trace_event>;

constexpr std::size_t most_iterations_unrolled = 256;
constexpr std::size_t most_iterations_in_a_group = 32;
// A framework's step has hundreds of tensors, which nobody would read one by one.
constexpr std::size_t most_pooled_blocks = 40;
// A longer loop whose iterations free all that they allocate is written as one iteration. The
// others would change no figure, and be slow to play at large sizes.
constexpr std::size_t most_balanced_iterations = 64;

bool have_same_events(event_span one, event_span other) {
  return std::ranges::equal(one, other, [](const trace_event& left, const trace_event& right) {
    return left.site == right.site && left.bytes == right.bytes;
  });
}

bool repeats_every(std::size_t period, const iteration_lists& lists) {
  return std::ranges::all_of(lists, [&](const auto& iterations) {
    return iterations.empty() || (iterations.size() % period == 0 &&
                                  std::equal(iterations.begin() + period, iterations.end(),
                                             iterations.begin(), have_same_events));
  });
}

// If a loop over species makes three arrays at one line, each three iterations become one.
void join_iterations_that_repeat_together(iteration_lists& lists, std::size_t most_iterations) {
  std::size_t period = 1;
  while (period <= most_iterations_in_a_group && !repeats_every(period, lists)) ++period;
  if (period > most_iterations_in_a_group || period >= most_iterations) return;
  for (auto& iterations : lists) {
    for (std::size_t group = 0; group < iterations.size() / period; ++group)
      iterations[group] = {iterations[group * period].data(),
                           &iterations[(group + 1) * period - 1].back() + 1};
    iterations.resize(iterations.size() / period);
  }
}

bool has_one_size_for_each_site(const execution& each) {
  std::map<std::uint32_t, std::int64_t> sizes;
  return std::ranges::all_of(each.events, [&](const trace_event& change) {
    return change.is_free() ||
           sizes.try_emplace(change.site, change.bytes).first->second == change.bytes;
  });
}

bool frees_what_it_allocates(event_span iteration) {
  std::map<std::uint32_t, std::int64_t> bytes;
  for (const trace_event& change : iteration) bytes[change.site] += change.bytes;
  return std::ranges::all_of(bytes, [](const auto& site) { return site.second == 0; });
}

std::size_t most_iterations_in(const iteration_lists& lists) {
  return std::ranges::max_element(lists, {},
                                  [](const auto& iterations) { return iterations.size(); })
      ->size();
}

const trace_event& first_event_of(const execution_list& part) {
  return std::ranges::find_if(part, [](const execution& each) { return !each.events.empty(); })
      ->events.front();
}

class block_drafter {
 public:
  block_drafter(run_set& all, formula_chooser& formulas) : all_(all), formulas_(all, formulas) {}

  script_draft run() {
    execution_list setups;
    execution_list steps;
    execution_list teardowns;
    for (std::size_t run = 0; run < all_.runs.size(); ++run) {
      const std::vector<event_span> phases = cut_into_phases(all_.runs[run].trace);
      setups.push_back({.run = run, .events = phases.front()});
      for (std::size_t step = 1; step + 1 < phases.size(); ++step)
        steps.push_back({.run = run,
                         .events = phases[step],
                         .iterations = {static_cast<std::int64_t>(step - 1)}});
      teardowns.push_back({.run = run, .events = phases.back()});
    }
    script_draft made;
    add_code(made.setup, setups);
    add_code(made.teardown, teardowns);
    if (steps.empty()) return made;
    formulas_.enter_loop("step");
    add_code(made.step.emplace(), steps);
    made.iterations_needed = formulas_.steps_needed();
    return made;
  }

 private:
  // The setup, each step, and the teardown.
  std::vector<event_span> cut_into_phases(block_trace& trace) {
    std::vector<std::size_t> cuts = step_cuts_in(trace);
    // With no steps, the teardown is the frees that follow the last allocation.
    if (cuts.empty())
      cuts.push_back(trace.events.rend() - std::find_if_not(trace.events.rbegin(),
                                                            trace.events.rend(),
                                                            std::mem_fn(&trace_event::is_free)));
    cuts.push_back(trace.events.size());
    std::vector<event_span> phases;
    std::size_t start = 0;
    for (const std::size_t end : cuts) {
      const std::span<trace_event> phase = std::span(trace.events).subspan(start, end - start);
      sort_frees(phase);
      phases.emplace_back(phase);
      start = end;
    }
    choices_.push_back(choices_of_frees(trace.events));
    return phases;
  }

  void add_code(draft_ops& ops, const execution_list& code) {
    for (const code_part& part : parts_of(code)) {
      if (empties_one_site(part)) {
        ops.push_back(free_op(part.executions, which_blocks::all));
      } else if (part.is_loop) {
        add_loop(ops, part.executions);
      } else if (first_event_of(part.executions).is_free()) {
        ops.push_back(free_op(part.executions, which_is_freed(part.executions)));
      } else {
        ops.push_back(alloc_op(part.executions));
      }
    }
  }

  draft_op alloc_op(const execution_list& part) {
    const array_site& site = all_.sites[first_event_of(part).site];
    draft_op op = allocation_at(site, formulas_.best_amount(part, [&](std::size_t index) {
      return part[index].events.front().bytes;
    }));
    op.is_another = site.piles_up;
    op.condition = formulas_.condition_for(part);
    if (site.origin.kind == memory_kind::pooled && ++pooled_blocks_ > most_pooled_blocks)
      throw irregular_program{};
    return op;
  }

  draft_op free_op(const execution_list& part, which_blocks which) {
    const array_site& site = all_.sites[first_event_of(part).site];
    return {.what = draft_op::verb::free,
            .name = site.name,
            .which = which,
            .condition = formulas_.condition_for(part),
            .range = site.origin.range};
  }

  [[nodiscard]] bool always(const execution_list& part, bool free_choices::*choice) const {
    return std::ranges::all_of(part, [&](const execution& each) {
      return each.events.empty() || choices_[each.run][each.events.back().block].*choice;
    });
  }

  [[nodiscard]] bool empties_one_site(const code_part& part) const {
    const trace_event& first = first_event_of(part.executions);
    const auto is_like_first = [&](const trace_event& change) {
      return event_key_of(change) == event_key_of(first);
    };
    const auto has_nothing_else = [&](const execution& each) {
      return std::ranges::all_of(each.events, is_like_first);
    };
    return part.is_loop && first.is_free() &&
           std::ranges::all_of(part.executions, has_nothing_else) &&
           always(part.executions, &free_choices::is_the_last);
  }

  [[nodiscard]] which_blocks which_is_freed(const execution_list& part) const {
    if (always(part, &free_choices::can_be_newest)) return which_blocks::newest;
    if (always(part, &free_choices::can_be_oldest)) return which_blocks::oldest;
    throw irregular_program{};
  }

  void add_loop(draft_ops& ops, const execution_list& loop) {
    iteration_lists lists = iterations_of(loop);
    join_iterations_that_repeat_together(lists, most_iterations_in(lists));
    const std::size_t most = most_iterations_in(lists);
    if (most == 1) throw irregular_program{};
    const bool has_fixed_count = std::ranges::all_of(lists, [&](const auto& iterations) {
      return iterations.empty() || iterations.size() == most;
    });
    const bool is_worth_unrolling =
        most <= 4 || (most <= most_iterations_unrolled &&
                      !std::ranges::all_of(loop, has_one_size_for_each_site));
    if (has_fixed_count && is_worth_unrolling && !repeats_every(1, lists))
      return add_unrolled(ops, loop, lists);

    const bool changes_no_level = std::ranges::all_of(lists, [](const auto& iterations) {
      return std::ranges::all_of(iterations, frees_what_it_allocates);
    });
    std::optional<draft_op> repeat = changes_no_level && most > most_balanced_iterations
                                         ? std::nullopt
                                         : counted_repeat(loop, lists);
    if (!repeat && !changes_no_level) throw irregular_program{};
    if (!repeat) return add_one_iteration_for_all(ops, loop, lists);
    add_body(*repeat, loop, lists);
    ops.push_back(*std::move(repeat));
  }

  // A repeat that has no body yet. None if no formula gives its count.
  std::optional<draft_op> counted_repeat(const execution_list& loop, const iteration_lists& lists) {
    const auto count = [&](std::size_t index) { return std::ssize(lists[index]); };
    for (const empty_runs empties : {empty_runs::count_as_zero, empty_runs::are_left_out}) {
      if (std::optional<std::string> times = formulas_.exact_amount(loop, count, empties)) {
        return draft_op{.what = draft_op::verb::repeat,
                        .amount = {*std::move(times)},
                        .condition = formulas_.condition_for(loop, empties)};
      }
    }
    return std::nullopt;
  }

  void add_body(draft_op& repeat, const execution_list& loop, const iteration_lists& lists) {
    execution_list body;
    for (std::size_t index = 0; index < loop.size(); ++index) {
      for (std::size_t iteration = 0; iteration < lists[index].size(); ++iteration) {
        body.push_back({.run = loop[index].run,
                        .events = lists[index][iteration],
                        .iterations = loop[index].iterations});
        body.back().iterations.push_back(static_cast<std::int64_t>(iteration));
      }
    }
    const std::string counter = formulas_.enter_loop();
    add_code(repeat.body, body);
    formulas_.leave_loop();
    if (mentions(repeat.body, counter)) repeat.counter = counter;
  }

  void add_unrolled(draft_ops& ops, const execution_list& loop, const iteration_lists& lists) {
    const std::size_t iterations = most_iterations_in(lists);
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
      execution_list one_iteration = loop;
      for (std::size_t index = 0; index < loop.size(); ++index)
        one_iteration[index].events = lists[index].empty() ? event_span() : lists[index][iteration];
      add_code(ops, one_iteration);
    }
  }

  // Writes the body once, for a loop whose count depends on the data, such as a solver's.
  void add_one_iteration_for_all(draft_ops& ops, const execution_list& loop,
                                 const iteration_lists& lists) {
    execution_list any_iteration;
    for (std::size_t index = 0; index < loop.size(); ++index) {
      if (lists[index].empty()) any_iteration.push_back(loop[index]);
      for (const event_span iteration : lists[index])
        any_iteration.push_back(
            {.run = loop[index].run, .events = iteration, .iterations = loop[index].iterations});
    }
    add_code(ops, any_iteration);
  }

  run_set& all_;
  part_formulas formulas_;
  std::vector<std::vector<free_choices>> choices_;  // by run and block
  std::size_t pooled_blocks_ = 0;
};

}  // namespace

std::optional<script_draft> draft_each_block(run_set all, formula_chooser& formulas) {
  try {
    return block_drafter(all, formulas).run();
  } catch (const irregular_program&) {
    return std::nullopt;
  }
}

}  // namespace vramledger
