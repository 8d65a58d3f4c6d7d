#include "gate/owners.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/glob.hpp"

namespace vramledger {
namespace {

void add_to(holdings& sum, const holdings& part) {
  for (const number which : all_numbers) {
    if (part.bytes[which]) sum.bytes[which] = sum.bytes.or_zero(which) + *part.bytes[which];
  }
  sum.bytes.late_rise += part.bytes.late_rise;
  sum.at_peak += part.at_peak;
  sum.trend = joined(sum.trend, part.trend);
}

bool has_leaked(const holdings& held) {
  return held.trend ? is_a_leak(held.trend) : held.bytes[number::growth] > 0;
}

bool is_new(const owner& each) {
  return each.stored.empty() && !each.lines.empty();
}

bool is_gone(const owner& each) {
  return !each.stored.empty() && each.lines.empty();
}

// Leaves `part` empty.
void absorb(owner& whole, owner& part) {
  whole.lines.insert(whole.lines.end(), part.lines.begin(), part.lines.end());
  whole.stored.insert(whole.stored.end(), part.stored.begin(), part.stored.end());
  add_to(whole.now, part.now);
  add_to(whole.before, part.before);
  part = {};
}

bool has_equal_figures(const owner& gone, const owner& added) {
  const auto is_equal = [&](number which) {
    return gone.before.bytes.or_zero(which) == added.now.bytes.or_zero(which);
  };
  return is_equal(number::peak) && is_equal(number::left) && is_equal(number::growth);
}

bool has_same_function(const owner& gone, const owner& added) {
  return gone.shown().name == added.shown().name;
}

bool has_same_text(const owner& gone, const owner& added) {
  return !gone.shown().statement.empty() && gone.shown().statement == added.shown().statement;
}

// A function becomes a wrapper with its second caller, and its blocks then pass to the first.
bool is_on_stack_of(const owner& gone, const owner& added) {
  return std::ranges::count(added.shown().site.stack, gone.shown().name, &stack_line::function) > 0;
}

bool has_traded_with(const owner& caller, const owner& callee) {
  const auto cancels_out = [&](number which) {
    return caller.change_in(which) + callee.change_in(which) == 0;
  };
  return !callee.lines.empty() && !callee.stored.empty() && cancels_out(number::peak) &&
         cancels_out(number::left) && caller.change_in(number::growth) == 0 &&
         callee.change_in(number::growth) == 0 && !has_same_function(caller, callee) &&
         is_on_stack_of(caller, callee);
}

// A library makes its handle at its first use. With a cold cache that is in the compiler, before
// the compiled function is on the stack, so the handle passes between that and its caller.
void join_callers_that_only_traded(std::span<owner> owners) {
  for (owner& caller : owners) {
    if (!is_new(caller) && !is_gone(caller)) continue;
    const auto callee = std::ranges::find_if(
        owners, [&](const owner& each) { return has_traded_with(caller, each); });
    if (callee != owners.end()) absorb(*callee, caller);
  }
}

// The owners of one gauge in one range, of which some are gone and some are new.
class unpaired_owners {
 public:
  explicit unpaired_owners(std::span<owner> owners) {
    for (owner& each : owners) {
      if (is_gone(each)) gone_.push_back(&each);
      if (is_new(each)) added_.push_back(&each);
    }
  }

  // Without the sources on one side, only the function is known.
  void join_by_function_where_text_is_missing() {
    for (owner* gone : gone_) {
      if (gone->shown().statement.empty()) absorb_all_named_like(*gone, added_, is_new);
    }
    for (owner* added : added_) {
      if (is_new(*added) && added->shown().statement.empty())
        absorb_all_named_like(*added, gone_, is_gone);
    }
  }

  template <class Alike>
  void pair_where(Alike are_alike) {
    for (owner* gone : gone_) {
      if (!is_gone(*gone)) continue;
      const auto added = std::ranges::find_if(
          added_, [&](const owner* each) { return is_new(*each) && are_alike(*gone, *each); });
      if (added != added_.end()) absorb(*gone, **added);
    }
  }

  [[nodiscard]] bool has_a_stripped_side() const {
    const auto is_stripped = [](const owner* each) {
      return (is_new(*each) || is_gone(*each)) && each->shown().statement == stripped_statement;
    };
    return std::ranges::any_of(gone_, is_stripped) || std::ranges::any_of(added_, is_stripped);
  }

  void join_all() {
    const auto first = std::ranges::find_if(gone_, [](owner* each) { return is_gone(*each); });
    if (first == gone_.end()) return;
    for (owner* each : gone_) {
      if (each != *first && is_gone(*each)) absorb(**first, *each);
    }
    for (owner* each : added_) absorb(**first, *each);
  }

 private:
  static void absorb_all_named_like(owner& whole, const std::vector<owner*>& others,
                                    bool (*is_free)(const owner&)) {
    for (owner* other : others) {
      if (is_free(*other) && has_same_function(whole, *other)) absorb(whole, *other);
    }
  }

  std::vector<owner*> gone_;
  std::vector<owner*> added_;
};

// Equal figures alone never carry a leak over: a mended one must pay for no new one.
void pair_edited_lines(std::span<owner> owners, bool baseline_names_lines) {
  unpaired_owners rest(owners);
  rest.join_by_function_where_text_is_missing();
  // The first release named an allocation's wrapper, which stands for any of the lines that use it.
  // So does a stripped program's one owner.
  if (!baseline_names_lines || rest.has_a_stripped_side()) return rest.join_all();
  rest.pair_where(has_same_text);
  rest.pair_where([](const owner& gone, const owner& added) {
    return has_equal_figures(gone, added) &&
           (has_same_function(gone, added) || is_on_stack_of(gone, added));
  });
  rest.pair_where([](const owner& gone, const owner& added) {
    return has_equal_figures(gone, added) && !has_leaked(gone.before);
  });
  rest.pair_where([](const owner& gone, const owner& added) {
    return has_same_function(gone, added) && !has_leaked(gone.before);
  });
  join_callers_that_only_traded(owners);
}

// A leak in ranges that are numbered by the step is one owner. A baseline with no trends has its
// debt under that name, but its blocks under each number.
void join_numbered_debtors(std::vector<owner>& owners, const baseline& stored) {
  for (const debt_entry& debt : stored.debt) {
    if (debt.range.find('*') == std::string::npos) continue;
    const auto whole = std::ranges::find_if(owners, [&](const owner& each) {
      return is_new(each) && cause_of(each.shown()) == debt.cause;
    });
    for (auto part = owners.begin(); whole != owners.end() && part != owners.end(); ++part) {
      if (is_gone(*part) && part->shown().measure == debt.measure &&
          has_same_function(*part, *whole) && glob_matches(debt.range, part->shown().range))
        absorb(*whole, *part);
    }
  }
}

}  // namespace

void holdings::add(const block_group& group) {
  add_to(*this, {group.bytes, group.at_peak, group.trend});
}

std::vector<owner> pair_owners(const measurement& now, const baseline* stored) {
  std::map<decltype(identity_of({})), owner> by_identity;
  bool has_call_sites = false;
  for (const block_group& group : now.blocks) {
    if (group.suppressed) continue;
    owner& found = by_identity[identity_of(group)];
    found.lines.push_back(&group);
    found.now.add(group);
    has_call_sites = has_call_sites || !group.site.stack.empty();
  }
  for (const block_group& group :
       stored != nullptr ? std::span(stored->figures.blocks) : std::span<const block_group>()) {
    owner& found = by_identity[identity_of(group)];
    found.stored.push_back(&group);
    found.before.add(group);
  }
  std::vector<owner> owners;
  owners.reserve(by_identity.size());
  for (auto& [identity, each] : by_identity) owners.push_back(std::move(each));
  if (stored == nullptr || !has_call_sites) return owners;

  for (auto first = owners.begin(); first != owners.end();) {
    const block_group& leader = first->shown();
    const auto last = std::find_if(first, owners.end(), [&](const owner& each) {
      return each.shown().measure != leader.measure || each.shown().range != leader.range;
    });
    if (is_exact(leader.measure)) pair_edited_lines({first, last}, stored->given.has_value());
    first = last;
  }
  join_numbered_debtors(owners, *stored);
  std::erase_if(owners,
                [](const owner& each) { return each.stored.empty() && each.lines.empty(); });
  return owners;
}

}  // namespace vramledger
