#include "predict/recording/block_script.hpp"

#include <algorithm>
#include <numeric>

#include "predict/recording/free_order.hpp"
#include "predict/recording/part_formulas.hpp"

namespace vramledger {
namespace {

using event_span = std::span<const trace_event>;

constexpr std::size_t most_turns_written_out = 256;
constexpr std::size_t most_turns_in_a_group = 32;
// A framework's step has hundreds of tensors, which nobody would read one by one.
constexpr std::size_t most_pooled_blocks = 40;
// More turns that free what they allocate add nothing but time, and at a large size much of it.
constexpr std::size_t most_idle_turns = 64;

bool are_alike(event_span one, event_span other) {
  return std::ranges::equal(one, other, [](const trace_event& left, const trace_event& right) {
    return left.site == right.site && left.bytes == right.bytes;
  });
}

bool repeats_every(std::size_t period, const turn_lists& lists) {
  return std::ranges::all_of(lists, [&](const auto& turns) {
    return turns.empty() ||
           (turns.size() % period == 0 &&
            std::equal(turns.begin() + period, turns.end(), turns.begin(), are_alike));
  });
}

// In a loop over species whose one line makes three arrays, three turns are one.
void join_turns_that_repeat_together(turn_lists& lists, std::size_t most_turns) {
  std::size_t period = 1;
  while (period <= most_turns_in_a_group && !repeats_every(period, lists)) ++period;
  if (period > most_turns_in_a_group || period >= most_turns) return;
  for (auto& turns : lists) {
    for (std::size_t group = 0; group < turns.size() / period; ++group)
      turns[group] = {turns[group * period].data(), &turns[(group + 1) * period - 1].back() + 1};
    turns.resize(turns.size() / period);
  }
}

bool has_one_size_for_each_site(const passage& each) {
  std::map<std::uint32_t, std::int64_t> sizes;
  return std::ranges::all_of(each.events, [&](const trace_event& change) {
    return change.is_free() ||
           sizes.try_emplace(change.site, change.bytes).first->second == change.bytes;
  });
}

bool frees_what_it_allocates(event_span turn) {
  std::map<std::uint32_t, std::int64_t> bytes;
  for (const trace_event& change : turn) bytes[change.site] += change.bytes;
  return std::ranges::all_of(bytes, [](const auto& site) { return site.second == 0; });
}

std::size_t most_turns_in(const turn_lists& lists) {
  return std::ranges::max_element(lists, {}, [](const auto& turns) { return turns.size(); })
      ->size();
}

const trace_event& first_event_of(const passages& part) {
  return std::ranges::find_if(part, [](const passage& each) { return !each.events.empty(); })
      ->events.front();
}

class block_drafter {
 public:
  block_drafter(run_set& all, formula_chooser& formulas) : all_(all), rules_(all, formulas) {}

  draft run() {
    passages setups;
    passages steps;
    passages teardowns;
    for (std::size_t run = 0; run < all_.runs.size(); ++run) {
      const std::vector<event_span> phases = cut_into_phases(all_.runs[run].trace);
      setups.push_back({run, phases.front()});
      for (std::size_t step = 1; step + 1 < phases.size(); ++step)
        steps.push_back({run, phases[step], {static_cast<std::int64_t>(step - 1)}});
      teardowns.push_back({run, phases.back()});
    }
    draft made;
    add_code(made.setup, setups);
    add_code(made.teardown, teardowns);
    if (steps.empty()) return made;
    rules_.enter_loop("step");
    add_code(made.step.emplace(), steps);
    made.turns_to_show = rules_.steps_to_show();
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

  void add_code(draft_ops& ops, const passages& code) {
    for (const code_part& part : parts_of(code)) {
      if (empties_one_site(part)) {
        ops.push_back(free_op(part.passed, which_blocks::all));
      } else if (part.is_loop) {
        add_loop(ops, part.passed);
      } else if (first_event_of(part.passed).is_free()) {
        ops.push_back(free_op(part.passed, which_is_freed(part.passed)));
      } else {
        ops.push_back(alloc_op(part.passed));
      }
    }
  }

  draft_op alloc_op(const passages& part) {
    const array_site& site = all_.sites[first_event_of(part).site];
    draft_op op = allocation_at(site, rules_.best_amount(part, [&](std::size_t index) {
      return part[index].events.front().bytes;
    }));
    op.is_another = site.piles_up;
    op.condition = rules_.condition_for(part);
    if (site.origin.kind == memory_kind::pooled && ++pooled_blocks_ > most_pooled_blocks)
      throw irregular_program{};
    return op;
  }

  draft_op free_op(const passages& part, which_blocks which) {
    const array_site& site = all_.sites[first_event_of(part).site];
    return {.what = draft_op::verb::free,
            .name = site.name,
            .which = which,
            .condition = rules_.condition_for(part),
            .range = site.origin.range};
  }

  [[nodiscard]] bool always(const passages& part, bool free_choices::*choice) const {
    return std::ranges::all_of(part, [&](const passage& each) {
      return each.events.empty() || choices_[each.run][each.events.back().block].*choice;
    });
  }

  [[nodiscard]] bool empties_one_site(const code_part& part) const {
    const trace_event& first = first_event_of(part.passed);
    const auto is_like_first = [&](const trace_event& change) {
      return token_of(change) == token_of(first);
    };
    const auto has_nothing_else = [&](const passage& each) {
      return std::ranges::all_of(each.events, is_like_first);
    };
    return part.is_loop && first.is_free() && std::ranges::all_of(part.passed, has_nothing_else) &&
           always(part.passed, &free_choices::is_the_last);
  }

  [[nodiscard]] which_blocks which_is_freed(const passages& part) const {
    if (always(part, &free_choices::can_be_newest)) return which_blocks::newest;
    if (always(part, &free_choices::can_be_oldest)) return which_blocks::oldest;
    throw irregular_program{};
  }

  void add_loop(draft_ops& ops, const passages& loop) {
    turn_lists lists = turns_of(loop);
    join_turns_that_repeat_together(lists, most_turns_in(lists));
    const std::size_t most = most_turns_in(lists);
    if (most == 1) throw irregular_program{};
    const bool has_fixed_count = std::ranges::all_of(
        lists, [&](const auto& turns) { return turns.empty() || turns.size() == most; });
    const bool is_a_table = most <= 4 || (most <= most_turns_written_out &&
                                          !std::ranges::all_of(loop, has_one_size_for_each_site));
    if (has_fixed_count && is_a_table && !repeats_every(1, lists))
      return add_each_turn(ops, loop, lists);

    const bool changes_no_level = std::ranges::all_of(lists, [](const auto& turns) {
      return std::ranges::all_of(turns, frees_what_it_allocates);
    });
    std::optional<draft_op> repeat =
        changes_no_level && most > most_idle_turns ? std::nullopt : counted_repeat(loop, lists);
    if (!repeat && !changes_no_level) throw irregular_program{};
    if (!repeat) return add_one_turn_for_all(ops, loop, lists);
    add_body(*repeat, loop, lists);
    ops.push_back(*std::move(repeat));
  }

  // With no body yet. None if no formula gives its count.
  std::optional<draft_op> counted_repeat(const passages& loop, const turn_lists& lists) {
    const auto count = [&](std::size_t index) { return std::ssize(lists[index]); };
    for (const bool counts_idle_runs : {true, false}) {
      if (std::optional<std::string> times = rules_.exact_amount(loop, count, counts_idle_runs)) {
        return draft_op{.what = draft_op::verb::repeat,
                        .amount = {*std::move(times)},
                        .condition = rules_.condition_for(loop, !counts_idle_runs)};
      }
    }
    return std::nullopt;
  }

  void add_body(draft_op& repeat, const passages& loop, const turn_lists& lists) {
    passages body;
    for (std::size_t index = 0; index < loop.size(); ++index) {
      for (std::size_t turn = 0; turn < lists[index].size(); ++turn) {
        body.push_back({loop[index].run, lists[index][turn], loop[index].turns});
        body.back().turns.push_back(static_cast<std::int64_t>(turn));
      }
    }
    const std::string counter = rules_.enter_loop();
    add_code(repeat.body, body);
    rules_.leave_loop();
    if (mentions(repeat.body, counter)) repeat.name = counter;
  }

  void add_each_turn(draft_ops& ops, const passages& loop, const turn_lists& lists) {
    const std::size_t turns = most_turns_in(lists);
    for (std::size_t turn = 0; turn < turns; ++turn) {
      passages one_turn = loop;
      for (std::size_t index = 0; index < loop.size(); ++index)
        one_turn[index].events = lists[index].empty() ? event_span() : lists[index][turn];
      add_code(ops, one_turn);
    }
  }

  // As for a solver's iterations, whose count depends on the data.
  void add_one_turn_for_all(draft_ops& ops, const passages& loop, const turn_lists& lists) {
    passages any_turn;
    for (std::size_t index = 0; index < loop.size(); ++index) {
      if (lists[index].empty()) any_turn.push_back(loop[index]);
      for (const event_span turn : lists[index])
        any_turn.push_back({loop[index].run, turn, loop[index].turns});
    }
    add_code(ops, any_turn);
  }

  run_set& all_;
  passage_rules rules_;
  std::vector<std::vector<free_choices>> choices_;  // by run and block
  std::size_t pooled_blocks_ = 0;
};

}  // namespace

std::optional<draft> draft_each_block(run_set all, formula_chooser& formulas) {
  try {
    return block_drafter(all, formulas).run();
  } catch (const irregular_program&) {
    return std::nullopt;
  }
}

}  // namespace vramledger
