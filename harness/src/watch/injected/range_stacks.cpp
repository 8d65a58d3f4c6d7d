#include "watch/injected/range_stacks.hpp"

#include <algorithm>

namespace vramledger {
namespace {

// A program that never pops must not make us grow for ever.
constexpr std::size_t most_open = 4096;

}  // namespace

range_stacks::range_stacks(ledger_state& state, ledger& books, const watch_settings& settings)
    : state_(state),
      books_(books),
      settings_(settings),
      step_is_pattern_(settings.step.find_first_of("*?") != std::string::npos) {}

void range_stacks::lead(watched_thread& thread, bool by_stepping) {
  if (leader_.get() != &thread && (by_stepping || !leader_steps_))
    leader_ = thread.shared_from_this();
  leader_steps_ = leader_steps_ || by_stepping;
}

range_id range_stacks::child(range_id parent, std::string_view name, std::int64_t calls) {
  const range_id found = books_.ranges().child(parent, name, calls);
  while (is_step_.size() < state_.range_count) {
    const auto added = static_cast<range_id>(is_step_.size());
    const std::string path = path_of(state_, added);
    range_node& node = state_.ranges[added];
    node.suppressed = state_.ranges[node.parent].suppressed != 0 ||
                      settings_.suppresses(suppression::target::range, path);
    is_step_.push_back(watch_settings::names_range(settings_.step, path));
  }
  return found;
}

open_range range_stacks::open(watched_thread& thread, std::uint64_t domain, std::string_view name,
                              bool has_id) {
  open_range opened{.domain = domain, .id = has_id ? ++last_id_ : 0};
  if (thread.ranges.size() == most_open) {
    state_.folded = 1;
    if (!has_id) ++thread.pushes_dropped;
    return opened;
  }
  // "step 1", "step 2" and so on are one range.
  if (step_is_pattern_ && glob_matches(settings_.step, std::string(name))) name = settings_.step;

  // Started ranges of one name that overlap are neighbours, not parent and child.
  auto parent = thread.ranges.rbegin();
  while (has_id && parent != thread.ranges.rend() && parent->id != 0 &&
         state_.texts[state_.ranges[parent->range].name] == name)
    ++parent;
  const range_id above = parent == thread.ranges.rend() ? root_range : parent->range;
  opened.range = child(above, name, 1);
  // With the table of ranges full, the name alone must tell.
  const bool named_as_step =
      opened.range == above ? name == settings_.step : is_step_[opened.range] != 0;
  opened.is_step =
      named_as_step && std::none_of(parent, thread.ranges.rend(),
                                    [](const open_range& outer) { return outer.is_step; });
  thread.ranges.push_back(opened);
  if (has_id) starters_[opened.id] = thread.shared_from_this();
  return opened;
}

open_range range_stacks::remove(watched_thread& thread, std::size_t position) {
  const open_range removed = thread.ranges[position];
  thread.ranges.erase(thread.ranges.begin() + static_cast<std::ptrdiff_t>(position));
  if (position == thread.ranges.size()) return removed;

  // What was opened inside it stays open, one level up.
  const std::string prefix = path_of(state_, removed.range) + "/";
  const range_id above = position == 0 ? root_range : thread.ranges[position - 1].range;
  for (; position < thread.ranges.size(); ++position) {
    range_id& inner = thread.ranges[position].range;
    const std::string path = path_of(state_, inner);
    if (above != removed.range && path.starts_with(prefix))
      inner = child(above, path.substr(prefix.size()), 0);
  }
  return removed;
}

std::optional<open_range> range_stacks::pop(watched_thread& thread, std::uint64_t domain) {
  if (thread.pushes_dropped > 0) {
    --thread.pushes_dropped;
    return std::nullopt;
  }
  for (std::size_t position = thread.ranges.size(); position-- > 0;) {
    if (thread.ranges[position].id == 0 && thread.ranges[position].domain == domain)
      return remove(thread, position);
  }
  return std::nullopt;
}

std::optional<open_range> range_stacks::end(std::uint64_t id) {
  const auto starter = starters_.extract(id);
  if (starter.empty()) return std::nullopt;
  watched_thread& thread = *starter.mapped();
  return remove(thread,
                static_cast<std::size_t>(std::ranges::find(thread.ranges, id, &open_range::id) -
                                         thread.ranges.begin()));
}

}  // namespace vramledger
