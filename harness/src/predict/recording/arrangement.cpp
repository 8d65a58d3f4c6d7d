#include "predict/recording/arrangement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/support/text.hpp"
#include "predict/recording/draft_text.hpp"

namespace vramledger {
namespace {

using range_path = std::vector<std::string>;
using verb = draft_op::verb;

constexpr std::size_t fewest_ops_of_a_define = 4;

range_path path_of(const draft_op& op) {
  return op.range.empty() ? range_path{} : split(op.range, '/');
}

range_path shared_part(range_path one, const range_path& other) {
  one.erase(std::ranges::mismatch(one, other).in1, one.end());
  return one;
}

// A free stays in the ranges that are open, as far as its block was made in them.
range_path place_for(const draft_op& op, const range_path& open) {
  if (op.what == verb::alloc) return path_of(op);
  if (op.what == verb::free) return shared_part(open, path_of(op));
  std::optional<range_path> around;
  range_path latest = open;
  for (const draft_op& inner : op.body) {
    latest = place_for(inner, latest);
    around = shared_part(around.value_or(latest), latest);
  }
  return around.value_or(open);
}

void move_shared_condition_up(draft_op& range) {
  const std::string condition = range.body.front().condition;
  if (std::ranges::count(range.body, condition, &draft_op::condition) != std::ssize(range.body))
    return;
  range.condition = condition;
  for (draft_op& op : range.body) op.condition.clear();
}

// The operations all lie within `outer`.
draft_ops inside_ranges(draft_ops flat, const range_path& outer) {
  draft_ops nested;
  range_path open = outer;
  for (draft_op& op : flat) {
    range_path place = place_for(op, open);
    if (shared_part(place, outer) != outer) place = outer;
    const std::size_t still_open = shared_part(open, place).size();
    draft_ops* ops = &nested;
    for (std::size_t depth = outer.size(); depth < place.size(); ++depth) {
      if (depth >= still_open) ops->push_back({.what = verb::range, .name = place[depth]});
      ops = &ops->back().body;
    }
    op.body = inside_ranges(std::move(op.body), place);
    ops->push_back(std::move(op));
    open = std::move(place);
  }
  return nested;
}

void tidy_ranges(draft_ops& ops) {
  for (draft_op& op : ops) {
    tidy_ranges(op.body);
    if (op.what == verb::range && op.condition.empty()) move_shared_condition_up(op);
  }
}

void nest_phase(draft_ops& ops, const std::string& phase) {
  ops = inside_ranges(std::move(ops), {});
  tidy_ranges(ops);
  // Each phase is a range already.
  if (ops.size() == 1 && ops[0].what == verb::range && ops[0].name == phase &&
      ops[0].condition.empty())
    ops = draft_ops(std::move(ops[0].body));
}

// How many operations from `start` on make some temporaries and free them again; 0 if they don't.
std::size_t length_of_routine(const draft_ops& ops, std::size_t start) {
  std::set<std::string_view> live;
  for (std::size_t end = start; end < ops.size(); ++end) {
    const draft_op& op = ops[end];
    const bool belongs =
        op.condition == ops[start].condition && !op.is_another &&
        (op.what == verb::alloc ? op.function == ops[start].function && live.insert(op.name).second
                                : op.what == verb::free && live.erase(op.name) > 0);
    if (!belongs) return 0;
    if (live.empty()) return end + 1 - start;
  }
  return 0;
}

// `replace` gets each routine without its condition, and names the define to call in its place, if
// any. A define cannot see a loop's variable, so those inside loops stay.
template <class Replace>
void each_routine(draft_ops& ops, const Replace& replace) {
  for (std::size_t start = 0; start < ops.size(); ++start) {
    if (ops[start].what == verb::range) each_routine(ops[start].body, replace);
    const auto length = static_cast<std::ptrdiff_t>(length_of_routine(ops, start));
    if (length < std::ptrdiff_t{fewest_ops_of_a_define}) continue;
    const auto first = ops.begin() + static_cast<std::ptrdiff_t>(start);
    draft_ops routine(first, first + length);
    for (draft_op& op : routine) op.condition.clear();
    const std::string name = replace(routine, !first->condition.empty());
    if (name.empty()) continue;
    *first = {.what = verb::call, .name = name, .condition = first->condition};
    ops.erase(first + 1, first + length);
  }
}

void define_routines(script_draft& whole, const std::vector<draft_ops*>& phases) {
  std::map<std::string, int> uses;  // by the routine's text; a rare one counts twice
  for (draft_ops* ops : phases) {
    each_routine(*ops, [&](const draft_ops& routine, bool is_rare) {
      uses[text_of(routine, 0)] += is_rare ? 2 : 1;
      return std::string();
    });
  }
  std::map<std::string, std::string> names;  // by text
  for (draft_ops* ops : phases) {
    each_routine(*ops, [&](const draft_ops& routine, bool) {
      const std::string text = text_of(routine, 0);
      std::string& name = names[text];
      if (uses[text] < 2 || !name.empty()) return name;
      const std::string function =
          routine.front().function.empty() ? "routine" : routine.front().function;
      name = function;
      for (int number = 2; !whole.defines.try_emplace(name, routine).second; ++number)
        name = fmt::format("{}_{}", function, number);
      return name;
    });
  }
}

}  // namespace

void arrange(script_draft& whole) {
  std::vector<draft_ops*> phases{&whole.setup, &whole.teardown};
  nest_phase(whole.setup, "setup");
  nest_phase(whole.teardown, "teardown");
  if (whole.step) {
    nest_phase(*whole.step, "step");
    phases.push_back(&*whole.step);
  }
  define_routines(whole, phases);
}

}  // namespace vramledger
