#include "gate/checks/owners.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace vramledger {
namespace {

holdings holdings_in(const block_group& group) {
  return {.bytes = group.bytes,
          .at_peak = group.at_peak,
          .largest_block = group.largest_block,
          .trend = group.trend,
          .stacks = group.stacks};
}

void add_to(holdings& sum, const holdings& part) {
  for (const number which : all_numbers) {
    if (part.bytes[which]) sum.bytes[which] = sum.bytes.or_zero(which) + *part.bytes[which];
  }
  sum.bytes.late_rise += part.bytes.late_rise;
  sum.at_peak += part.at_peak;
  sum.largest_block = std::max(sum.largest_block, part.largest_block);
  sum.trend = joined(sum.trend, part.trend);
  sum.stacks.insert(sum.stacks.end(), part.stacks.begin(), part.stacks.end());
}

bool is_new(const owner& each) {
  return each.stored_lines.empty() && !each.lines.empty();
}

bool is_gone(const owner& each) {
  return !each.stored_lines.empty() && each.lines.empty();
}

// Leaves `part` empty.
void absorb(owner& whole, owner& part) {
  whole.lines.insert(whole.lines.end(), part.lines.begin(), part.lines.end());
  whole.stored_lines.insert(whole.stored_lines.end(), part.stored_lines.begin(),
                            part.stored_lines.end());
  add_to(whole.now, part.now);
  add_to(whole.stored, part.stored);
  part = {};
}

// The evidence that two owners of one range are the same, the strongest last.
enum class match_kind : std::uint8_t {
  none,
  // A library makes its handle at its first use, which may be in a function or in its caller.
  moved_to_caller,
  // its caller
  function,
  figures,
  figures_and_function,
  text,
  // One run has no sources or no symbols, so its one owner stands for several lines of the other.
  any_line,
  any_line_of_function,
};

bool has_no_text(const block_group& group) {
  return group.statement.empty() || group.statement == unknown_statement;
}

// `some` is gone or new.
match_kind match_between(const owner& some, const owner& other) {
  const block_group& some_group = some.shown();
  const block_group& other_group = other.shown();
  const bool is_same_function = some_group.name == other_group.name;
  // A function counts as a wrapper once it has a second caller. Its blocks then belong to the
  // callers, which have it on their stacks.
  const bool is_on_stack =
      std::ranges::count(other_group.site.stack, some_group.name, &stack_line::function) > 0;
  const bool cancels_out = some.change_in(number::peak) == -other.change_in(number::peak) &&
                           some.change_in(number::left) == -other.change_in(number::left) &&
                           some.change_in(number::growth) == -other.change_in(number::growth);
  if (!is_gone(some) || !is_new(other)) {
    const bool has_moved_to_caller = !other.lines.empty() && !other.stored_lines.empty() &&
                                     cancels_out && some.change_in(number::growth) == 0 &&
                                     !is_same_function && is_on_stack;
    return has_moved_to_caller ? match_kind::moved_to_caller : match_kind::none;
  }
  if (is_same_function && (has_no_text(some_group) || has_no_text(other_group)))
    return match_kind::any_line_of_function;
  if (some_group.statement == unknown_statement || other_group.statement == unknown_statement)
    return match_kind::any_line;
  if (!some_group.statement.empty() && some_group.statement == other_group.statement)
    return match_kind::text;
  if (cancels_out && (is_same_function || is_on_stack)) return match_kind::figures_and_function;
  // Equal figures alone never pair two leaks, or a fixed leak would hide a new one.
  if (some.stored.trend ? is_a_leak(some.stored.trend) : some.stored.bytes[number::growth] > 0)
    return match_kind::none;
  if (cancels_out) return match_kind::figures;
  return is_same_function ? match_kind::function : match_kind::none;
}

// Merges each gone owner with the new one that it most likely became. All of `owners` are of one
// gauge and one range.
void pair_edited_lines(std::span<owner> owners) {
  struct possible_pair {
    match_kind match;
    owner* some;
    owner* other;
  };
  std::vector<possible_pair> candidates;
  for (owner& some : owners) {
    if (!is_gone(some) && !is_new(some)) continue;
    for (owner& other : owners) {
      if (const match_kind match = match_between(some, other); match != match_kind::none)
        candidates.push_back({.match = match, .some = &some, .other = &other});
    }
  }
  std::ranges::stable_sort(candidates, std::greater{}, &possible_pair::match);
  struct merger {
    owner* into;
    match_kind match;
  };
  std::map<owner*, merger> joined_into;
  for (auto [match, some, other] : candidates) {
    // Only an owner that stands for several lines is merged more than once, and then always on the
    // same evidence.
    const auto is_taken = [&, match = match](owner* each) {
      const auto found = joined_into.find(each);
      return found != joined_into.end() &&
             (match < match_kind::any_line || found->second.match != match);
    };
    if (is_taken(some) || is_taken(other)) continue;
    for (owner** each : {&some, &other}) {
      while (joined_into.contains(*each) && joined_into[*each].into != *each)
        *each = joined_into[*each].into;
    }
    if (match == match_kind::moved_to_caller) std::swap(some, other);
    if (some != other) absorb(*some, *other);
    joined_into[some] = joined_into[other] = {.into = some, .match = match};
  }
}

// A pool's memory is one owner, whichever lines and ranges made the pool grow.
auto owners_identity_of(const block_group& group) {
  auto identity = identity_of(group);
  auto& [measure, range, name, role, suppressed, statement] = identity;
  if (role == block_role::pool) range = statement = "";
  return identity;
}

std::pair<gauge, std::string_view> position_of(const owner& each) {
  return {each.shown().measure, each.shown().range};
}

}  // namespace

double owner::rise_of_stacks() const {
  if (now.stacks.empty() || stored.stacks.empty()) return change_in(number::peak);
  double rise = 0;
  for (const stack_figures& stack : now.stacks) rise += stack.peak;
  for (const stack_figures& stack : stored.stacks) rise -= stack.peak;
  return rise;
}

double owner::own_change_in(number which) const {
  if (which != number::peak) return change_in(which);
  const double of_stacks = rise_of_stacks();
  return std::clamp(change_in(which), std::min(of_stacks, 0.0), std::max(of_stacks, 0.0));
}

double owner::chance_fall_in(double change) const {
  double most_by_chance = 0;
  for (const owner_allowance& allowed : allowances) most_by_chance += allowed.chance_fall;
  return -change <= most_by_chance ? std::max(-change, 0.0) : 0;
}

std::vector<owner> pair_owners(const measurement& now, const measurement* stored) {
  std::map<decltype(identity_of({})), owner> by_identity;
  bool has_call_sites = false;
  for (const block_group& group : now.blocks) {
    if (group.suppressed) continue;
    owner& found = by_identity[owners_identity_of(group)];
    found.lines.push_back(&group);
    add_to(found.now, holdings_in(group));
    has_call_sites = has_call_sites || !group.site.stack.empty();
  }
  for (const block_group& group :
       stored != nullptr ? std::span(stored->blocks) : std::span<const block_group>()) {
    owner& found = by_identity[owners_identity_of(group)];
    found.stored_lines.push_back(&group);
    add_to(found.stored, holdings_in(group));
  }
  std::vector<owner> owners;
  owners.reserve(by_identity.size());
  for (auto& [identity, each] : by_identity) owners.push_back(std::move(each));
  // A pool's memory or a cache is never paired with an ordinary line.
  const auto kind_of = [](const owner& each) {
    return std::pair(position_of(each), is_set_aside(each.shown().role));
  };
  std::ranges::stable_sort(owners, {}, kind_of);
  for (auto first = owners.begin(); stored != nullptr && has_call_sites && first != owners.end();) {
    const auto last = std::ranges::upper_bound(first, owners.end(), kind_of(*first), {}, kind_of);
    if (is_exact(first->shown().measure)) pair_edited_lines({first, last});
    first = last;
  }
  std::erase_if(owners,
                [](const owner& each) { return each.stored_lines.empty() && each.lines.empty(); });
  return owners;
}

void follow_moved_leftovers(std::vector<owner>& owners) {
  std::map<gauge, double> moved_away;
  for (const owner& each : owners) {
    const double fall = std::min(-each.change_in(number::left), -each.change_in(number::peak));
    moved_away[each.shown().measure] += std::max(0.0, fall - each.chance_fall_in(-fall));
  }
  for (owner& each : owners) {
    double& unclaimed = moved_away[each.shown().measure];
    const double moved_here = std::min({each.change_in(number::left), each.excess, unclaimed});
    if (moved_here <= 0) continue;
    each.stored.bytes[number::left] = each.stored_level(number::left) + moved_here;
    unclaimed -= moved_here;
  }
}

std::vector<const owner*> owners_that_explain(const std::vector<owner>& owners, gauge measure,
                                              std::string_view within) {
  std::vector<const owner*> found;
  const auto add_between = [&](gauge part, std::string_view first, std::string_view last) {
    const auto end = std::ranges::upper_bound(owners, std::pair(part, last), {}, position_of);
    auto each = std::ranges::lower_bound(owners, std::pair(part, first), {}, position_of);
    for (; each < end; ++each) found.push_back(&*each);
  };
  const std::string below = within.empty() ? "" : std::string(within) + "/";
  // The blocks of "solve_3" may be part of a leak in "solve_*".
  const std::string family = with_numbers_starred(within);
  for (const gauge part : all_gauges) {
    if (!explains(part, measure)) continue;
    if (!within.empty()) add_between(part, within, within);
    add_between(part, below, below + "\xff");  // no UTF-8 holds this byte
    if (family != within) add_between(part, family, family);
  }
  return found;
}

bool may_live_in_steps(const owner& each) {
  return each.level_now(number::steady) > 0 ||
         std::ranges::any_of(each.lines, [](const block_group* line) {
           return line->blocks_made > line->most_blocks;
         });
}

}  // namespace vramledger
