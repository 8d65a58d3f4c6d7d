#include "predict/recording/code_parts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace vramledger {
namespace {

// A union-find of event keys, in which each group lies in one loop. Keys are numbered by their
// first appearance.
class key_groups {
 public:
  explicit key_groups(const execution_list& all) {
    for (const execution& each : all) {
      for (const trace_event& change : each.events) {
        if (numbers_.try_emplace(event_key_of(change), parents_.size()).second)
          parents_.push_back(parents_.size());
      }
    }
    for (const execution& each : all) join_loops_in(each.events);
  }

  [[nodiscard]] std::size_t size() const { return parents_.size(); }

  // The number of the group's first key.
  std::size_t group_of(const trace_event& change) {
    std::size_t number = numbers_[event_key_of(change)];
    while (parents_[number] != number) number = parents_[number] = parents_[parents_[number]];
    return number;
  }

 private:
  void join_loops_in(std::span<const trace_event> events) {
    std::unordered_map<event_key, std::size_t> last_places;
    for (std::size_t place = 0; place < events.size(); ++place)
      last_places[event_key_of(events[place])] = place;
    std::size_t end_of_loop = 0;
    for (std::size_t place = 0; place < events.size(); ++place) {
      end_of_loop = std::max(end_of_loop, last_places[event_key_of(events[place])]);
      if (place == end_of_loop) continue;
      const std::size_t one = group_of(events[place]);
      const std::size_t next = group_of(events[place + 1]);
      parents_[std::max(one, next)] = std::min(one, next);
    }
  }

  std::unordered_map<event_key, std::size_t> numbers_;
  std::vector<std::size_t> parents_;
};

// Sorts the groups topologically, into an order that every execution follows.
std::vector<std::size_t> order_of(key_groups& groups, const execution_list& all) {
  std::map<std::size_t, std::set<std::size_t>> followers;
  std::vector<int> waits_for(groups.size());
  for (const execution& each : all) {
    for (std::size_t place = 0; place < each.events.size(); ++place) {
      const std::size_t group = groups.group_of(each.events[place]);
      const std::size_t next =
          groups.group_of(each.events[std::min(place + 1, each.events.size() - 1)]);
      std::set<std::size_t>& after = followers[group];
      if (next != group && after.insert(next).second) ++waits_for[next];
    }
  }
  std::set<std::size_t> ready;
  for (const auto& [group, after] : followers) {
    if (waits_for[group] == 0) ready.insert(group);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const std::size_t next : followers[order.back()]) {
      if (--waits_for[next] == 0) ready.insert(next);
    }
  }
  if (order.size() != followers.size()) throw irregular_program{};
  return order;
}

}  // namespace

std::vector<code_part> parts_of(const execution_list& all) {
  key_groups groups(all);
  std::vector<code_part> parts;
  execution_list rest = all;
  for (const std::size_t group : order_of(groups, all)) {
    code_part& part = parts.emplace_back();
    for (execution& each : rest) {
      const auto end = std::ranges::find_if(
          each.events, [&](const trace_event& change) { return groups.group_of(change) != group; });
      part.executions.push_back(
          {.run = each.run, .events = {each.events.begin(), end}, .iterations = each.iterations});
      part.is_loop = part.is_loop || part.executions.back().events.size() > 1;
      each.events = {end, each.events.end()};
    }
  }
  return parts;
}

// An iteration begins where the loop comes back to an event with which it was entered. Several such
// events in a row are an inner loop, unless the loop has no other events.
iteration_lists iterations_of(const execution_list& loop) {
  std::set<event_key> entries;
  std::set<event_key> all_keys;
  for (const execution& each : loop) {
    if (!each.events.empty()) entries.insert(event_key_of(each.events.front()));
    for (const trace_event& change : each.events) all_keys.insert(event_key_of(change));
  }
  if (all_keys.size() > 1 && entries == all_keys) entries = {*entries.begin()};
  const auto is_entry = [&](const trace_event& change) {
    return entries.contains(event_key_of(change));
  };
  const auto begins_a_iteration = [&](const trace_event& before, const trace_event& change) {
    return is_entry(change) && (!is_entry(before) || all_keys.size() == 1);
  };
  iteration_lists lists;
  for (const execution& each : loop) {
    auto& iterations = lists.emplace_back();
    for (auto start = each.events.begin(); start != each.events.end();) {
      const auto last = std::adjacent_find(start, each.events.end(), begins_a_iteration);
      const auto end = last == each.events.end() ? last : last + 1;
      iterations.emplace_back(start, end);
      start = end;
    }
  }
  return lists;
}

}  // namespace vramledger
