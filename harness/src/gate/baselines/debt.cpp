#include "gate/baselines/debt.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "gate/blame/findings.hpp"

namespace vramledger {
namespace {

// A finding and a debt entry are about the same thing when these agree.
using debt_key = std::tuple<check, std::optional<gauge>, std::string_view>;

template <class FindingOrDebt>
debt_key debt_key_of(const FindingOrDebt& entry) {
  // Drift and `measured` are figures of the whole run. Their range is only where they were blamed.
  const bool is_by_range = entry.raised != check::drift && entry.measure != gauge::measured;
  return {entry.raised, entry.measure, is_by_range ? std::string_view(entry.range) : ""};
}

template <class Entry>
class debt_index {
 public:
  explicit debt_index(const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) by_key_.try_emplace(debt_key_of(entry), &entry);
  }

  // The entry with the same key as `breach`, or null.
  [[nodiscard]] const Entry* find_same(const finding& breach) const {
    const auto found = by_key_.find(debt_key_of(breach));
    return found == by_key_.end() ? nullptr : found->second;
  }

 private:
  std::map<debt_key, const Entry*> by_key_;
};

// To accept one finding is to accept all that share its cause.
std::set<cause_id> accepted_causes(const std::vector<finding>& findings,
                                   const approval_options& options) {
  const std::set<std::string, std::less<>> selectors(options.accepted_debt.begin(),
                                                     options.accepted_debt.end());
  std::set<cause_id> causes;
  for (const finding& each : findings) {
    if (options.accept_all_debt || selectors.contains(name_of(each.raised)) ||
        selectors.contains(selector_of(each)))
      causes.insert(each.cause);
  }
  return causes;
}

debt_entry carried_over(const finding& breach, const debt_entry* stored, const std::string& reason,
                        bool is_exactly_gated) {
  if (stored == nullptr) return debt_for(breach, reason);
  debt_entry kept = *stored;
  // Without exact gating a rise was only tolerated, so the debt must not rise with it. With it, the
  // line's own rate is known to be the same, and only the step may differ.
  kept.value = is_exactly_gated ? breach.value : std::min(kept.value, breach.value);
  kept.is_per_call = breach.is_per_call;
  return kept;
}

// The range and cause come from `worsening`: only a comparison with the baseline can tell which
// array made a gap grow.
debt_entry newly_accepted(const finding& breach, const finding& worsening, const debt_entry* stored,
                          const std::string& reason) {
  const bool is_the_same_debt = stored != nullptr && stored->cause == worsening.cause;
  debt_entry debt = debt_for(breach, reason.empty() && is_the_same_debt ? stored->reason : reason);
  debt.range = worsening.range;
  debt.cause = worsening.cause;
  return debt;
}

// The rises in growth, drift and leftovers that passed only by the tolerance. An update would
// otherwise make them the new limits, with the whole tolerance on top again.
tolerated_rises rises_within_tolerance(const table& compared) {
  tolerated_rises rises;
  for (const row& each : compared.rows) {
    const bool is_drift = each.what == row::kind::drift;
    const bool must_be_zero = compared.rules.must_leave_nothing && is_exact(each.measure);
    const bool is_debt =
        is_drift ? must_be_zero || (!is_exact(each.measure) &&
                                    each.now > loosest_estimate(*compared.run.asked.counted) -
                                                   *compared.run.asked.counted)
                 : each.which == number::growth || (each.which == number::left && must_be_zero);
    const double limit = std::max(each.stored, 0.0);
    const double tolerance = compared.tolerance(each.measure) / each.span +
                             figures_of(compared.run.spread, each.measure).or_zero(each.which);
    if (!each.is_of_whole_run() || !is_debt || each.now <= limit ||
        each.now > limit + tolerance + 1e-3 / each.span)
      continue;
    const check raised = each.which == number::growth ? check::growth : check::left;
    rises[is_drift ? check::drift : raised][each.measure] = each.now - limit;
  }
  return rises;
}

// With a tolerance, one owner can gain a little at each update while another loses as much.
bool may_hide_in_tolerance(const measured_run& run, const finding& breach) {
  return is_exact(*breach.measure) && run.asked.tolerances.contains(*breach.measure);
}

// The findings that make the run's debt worse than the baseline's.
std::vector<finding> worsenings_in(const table& compared, const std::vector<finding>& breaches) {
  std::vector<finding> worse = findings_in(compared);
  std::erase_if(worse, [](const finding& each) { return !each.is_debt; });
  const debt_index raised(worse);
  const debt_index owed(compared.against->whole.debt);
  std::vector<finding> accumulated;
  std::ranges::copy_if(breaches, std::back_inserter(accumulated), [&](const finding& breach) {
    const double span =
        breach.raised == check::growth ? 2 * static_cast<double>(compared.now.window) : 1;
    return may_hide_in_tolerance(compared.run, breach) && raised.find_same(breach) == nullptr &&
           owed.find_same(breach) == nullptr &&
           breach.value * span > compared.tolerance(*breach.measure) + 1e-3;
  });
  std::ranges::move(accumulated, std::back_inserter(worse));
  return worse;
}

// The check without a baseline may blame the same fault on another range. The fault must still be
// accepted, so it is added under the range that the baseline blames.
void add_breaches_blamed_elsewhere(std::vector<finding>& breaches,
                                   const std::vector<finding>& worsenings) {
  std::set<std::pair<check, std::optional<gauge>>> broken;
  for (const finding& breach : breaches) broken.emplace(breach.raised, breach.measure);
  const debt_index known(breaches);
  std::vector<finding> more;
  std::ranges::copy_if(worsenings, std::back_inserter(more), [&](const finding& each) {
    return broken.contains({each.raised, each.measure}) && known.find_same(each) == nullptr;
  });
  std::ranges::move(more, std::back_inserter(breaches));
}

}  // namespace

debt_entry debt_for(const finding& breach, const std::string& reason) {
  return {.raised = breach.raised,
          .measure = *breach.measure,
          .range = breach.range,
          .value = breach.value,
          .cause = breach.cause,
          .reason = reason,
          .is_per_call = breach.is_per_call};
}

std::string selector_of(const finding& breach) {
  return fmt::format("{}:{}", name_of(breach.raised), breach.range);
}

debt_review review_debt(const measured_run& run, const joined_baseline* against,
                        const approval_options& options) {
  policy rules = policy_for(run);
  rules.has_tolerance_of_lower_peak = true;
  const table compared(run, against, rules);
  std::vector<finding> breaches = findings_in(table(run, nullptr, rules));
  if (options.only_measured)
    std::erase_if(breaches, [](const finding& each) { return each.measure != gauge::measured; });
  const std::vector<finding> beyond_baseline =
      against != nullptr ? worsenings_in(compared, breaches) : breaches;
  add_breaches_blamed_elsewhere(breaches, beyond_baseline);
  const std::vector<debt_entry> stored_debt =
      against != nullptr ? against->whole.debt : std::vector<debt_entry>{};
  const debt_index worsenings(beyond_baseline);
  const debt_index stored_index(stored_debt);
  const std::set<cause_id> accepted = accepted_causes(beyond_baseline, options);

  debt_review reviewed{.tolerated = rises_within_tolerance(compared)};
  for (const finding& breach : breaches) {
    const finding* worsening = worsenings.find_same(breach);
    const debt_entry* stored = stored_index.find_same(breach);
    if (worsening == nullptr) {
      const bool is_exactly_gated =
          is_exact(*breach.measure) && compared.has_allowances(*breach.measure);
      if (stored != nullptr || !may_hide_in_tolerance(run, breach))
        reviewed.debt.push_back(carried_over(breach, stored, options.reason, is_exactly_gated));
    } else if (accepted.contains(worsening->cause)) {
      reviewed.has_new_debt = true;
      reviewed.debt.push_back(newly_accepted(breach, *worsening, stored, options.reason));
    } else {
      reviewed.unaccepted.push_back(*worsening);
    }
  }
  return reviewed;
}

}  // namespace vramledger
