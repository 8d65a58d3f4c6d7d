#include "watch/core/range_stacks.hpp"

#include <algorithm>
#include <utility>

#include "common/known/libraries.hpp"

namespace vramledger {
namespace {

// A program that never pops must not make us grow for ever. Past this many open ranges we keep the
// outermost, which have rows in the table, and the innermost, among which the steps come and go.
constexpr std::size_t most_open = 1024;
constexpr std::size_t kept_at_each_end = limits::nesting;

range_stacks::edge edge_of(const open_range& range) {
  return {.range = range.position.range,
          .lacks_room = range.position.lacks_room,
          .is_step = range.is_step,
          .exists = true};
}

}  // namespace

range_stacks::range_stacks(range_tree& tree, const watch_settings& settings)
    : tree_(tree),
      step_(settings.step.range),
      step_has_wildcard_(step_.find_first_of("*?") != std::string::npos),
      suppressions_(settings.suppressions, suppression::target::range) {}

std::string_view range_stacks::name_of(const open_range& range) const {
  const range_table& table = tree_.ranges();
  return range.given_name ? *range.given_name : table.names[table.nodes[range.position.range].name];
}

// Matches the names as the program gave them, so that neither a full table nor a counter hides a
// match.
[[gnu::cold, gnu::noinline]] range_stacks::pattern_match range_stacks::match_patterns(
    const watched_thread& thread) const {
  pattern_match found;
  if (step_.empty() && suppressions_.empty()) return found;
  std::string path;
  for (const open_range& range : thread.ranges) {
    if (range.repeats_previous) continue;
    for (const std::string_view part : parts_of_range_name(name_of(range))) {
      path.append(path.empty() ? "" : "/").append(part);
      if (&range == &thread.ranges.back() && suppressions_.matches(path)) found.suppressed = true;
    }
  }
  found.is_step = matches_range(step_, path);
  return found;
}

range_stacks::pattern_match range_stacks::match_innermost(const watched_thread& thread) {
  const open_range& innermost = thread.ranges.back();
  if (!innermost.has_exact_path) return match_patterns(thread);
  const range_id range = innermost.position.range;
  if (range >= matches_.size()) matches_.resize(range + 1);
  if (!matches_[range]) {
    // A row can also be reached by one name with slashes, so what it inherits is kept with it.
    const bool is_inherited = innermost.position.suppressed;
    matches_[range] = match_patterns(thread);
    matches_[range]->suppressed |= is_inherited;
  }
  return *matches_[range];
}

open_range& range_stacks::push(watched_thread& thread, std::string_view name, bool is_started,
                               std::int64_t calls) {
  std::vector<open_range>& open = thread.ranges;
  const open_range& outer = open.empty() ? outside_all_ : open.back();
  if (is_started && outer.id != 0 && name_of(outer) == name) {
    if (!outer.position.lacks_room) tree_.add_calls(outer.position.range, calls);
    open.push_back(outer);
    open.back().repeats_previous = true;
    return open.back();
  }

  const range_id parent = outer.position.range;
  const std::string_view shown = without_range_details(name);
  const range_tree::child child = outer.position.lacks_room
                                      ? range_tree::child{parent, range_tree::fit::no_room}
                                      : tree_.enter(parent, shown, calls);
  const bool is_exact = child.placed == range_tree::fit::exact && shown.size() == name.size();
  const bool is_suppressed = outer.position.suppressed;
  const bool is_in_step = outer.is_in_step;
  const bool has_exact_path = is_exact && outer.has_exact_path;

  open_range& pushed = open.emplace_back();  // which may move `outer`
  pushed.position.range = child.range;
  pushed.position.suppressed = is_suppressed;
  pushed.position.lacks_room = child.placed == range_tree::fit::no_room;
  pushed.is_in_step = is_in_step;
  pushed.has_exact_path = has_exact_path;
  if (!is_exact || tree_.ranges().nodes[child.range].parent != parent)
    pushed.given_name = stored_part_of(name);

  const pattern_match match = match_innermost(thread);
  pushed.position.suppressed |= match.suppressed;
  pushed.is_step = match.is_step && !pushed.is_in_step;
  pushed.is_in_step |= match.is_step;
  return pushed;
}

[[gnu::cold, gnu::noinline]] void range_stacks::forget_middle(watched_thread& thread) {
  const auto first = thread.ranges.begin() + kept_at_each_end;
  const auto last = thread.ranges.end() - kept_at_each_end;
  bool loses_a_step = false;
  for (const open_range& forgotten : std::span(first, last)) {
    loses_a_step = loses_a_step || forgotten.is_step;
    if (forgotten.id == 0) ++thread.forgotten_pushes;
    starters_.erase(forgotten.id);
  }
  thread.ranges.erase(first, last);
  if (loses_a_step) throw std::length_error("a thread has too many ranges open");
}

range_stacks::edge range_stacks::begin(watched_thread& thread, const events::range_begin& begun) {
  if (thread.ranges.size() == most_open) forget_middle(thread);
  // With --step 'step *', "step 1", "step 2" and so on are one range from the start.
  const bool is_one_of_the_steps =
      step_has_wildcard_ && glob_matches(step_, std::string(begun.name));
  open_range& pushed =
      push(thread, is_one_of_the_steps ? step_ : begun.name, begun.id != 0, /*calls=*/1);
  pushed.domain = begun.domain;
  pushed.id = begun.id;
  if (begun.belongs_to_library && !pushed.position.lacks_room)
    tree_.mark_as_library_range(pushed.position.range);
  if (begun.id != 0) starters_[begun.id] = thread.shared_from_this();
  return edge_of(pushed);
}

void range_stacks::reopen(watched_thread& thread, const std::vector<open_range>& closed) {
  for (const open_range& before : closed) {
    open_range& after = push(thread, name_of(before), before.id != 0, /*calls=*/0);
    after.domain = before.domain;
    after.id = before.id;
    after.is_step = before.is_step;  // a step that has begun must end, and no other
  }
}

// Takes out the range at `place`. What was opened inside it stays open.
[[gnu::cold, gnu::noinline]] void range_stacks::reopen_one_level_up(watched_thread& thread,
                                                                    std::size_t place) {
  const auto gone = thread.ranges.begin() + static_cast<std::ptrdiff_t>(place);
  const std::vector<open_range> inside(gone + 1, thread.ranges.end());
  thread.ranges.erase(gone, thread.ranges.end());
  reopen(thread, inside);
}

void range_stacks::begin_phase(std::string_view name) {
  const range_tree::child entered = tree_.enter(root_range, name);
  outside_all_.position = {.range = entered.range,
                           .lacks_room = entered.placed == range_tree::fit::no_room};
}

void range_stacks::follow_phase(watched_thread& thread) {
  if (std::exchange(thread.phase, phase()) != phase())
    reopen(thread, std::exchange(thread.ranges, {}));
}

range_stacks::edge range_stacks::remove(watched_thread& thread, std::size_t place) {
  const edge removed = edge_of(thread.ranges[place]);
  if (place + 1 == thread.ranges.size()) {
    thread.ranges.pop_back();
  } else {
    reopen_one_level_up(thread, place);
  }
  return removed;
}

range_stacks::edge range_stacks::end(watched_thread& thread, const events::range_end& ended) {
  if (ended.id != 0) {
    const auto starter = starters_.extract(ended.id);
    if (starter.empty()) return {};
    const std::vector<open_range>& open = starter.mapped()->ranges;
    const auto started = std::ranges::find(open, ended.id, &open_range::id);
    if (started == open.end()) return {};
    return remove(*starter.mapped(), static_cast<std::size_t>(started - open.begin()));
  }
  if (thread.forgotten_pushes > 0 && thread.ranges.size() <= kept_at_each_end) {
    --thread.forgotten_pushes;
    return {};
  }
  for (std::size_t place = thread.ranges.size(); place-- > 0;) {
    if (thread.ranges[place].id == 0 && thread.ranges[place].domain == ended.domain)
      return remove(thread, place);
  }
  return {};
}

}  // namespace vramledger
