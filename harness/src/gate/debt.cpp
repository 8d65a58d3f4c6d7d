#include "gate/debt.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "gate/checks.hpp"
#include "gate/policy.hpp"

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

  // Null if none is about the same thing.
  [[nodiscard]] const Entry* like(const finding& breach) const {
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

debt_entry carried_over(const finding& breach, const debt_entry* earlier, const std::string& reason,
                        bool is_exactly_gated) {
  if (earlier == nullptr)
    return {breach.raised, *breach.measure, breach.range,      breach.value,
            breach.cause,  reason,          breach.is_per_step};
  debt_entry kept = *earlier;
  // Any other rise was tolerated, and not accepted. A line's own rate has not risen, but what it
  // comes to in a step depends on the step.
  kept.value = is_exactly_gated ? breach.value : std::min(kept.value, breach.value);
  kept.is_per_step = breach.is_per_step;
  return kept;
}

// The range and cause come from `worsening`: only a comparison with the baseline can tell which
// array made a gap grow.
debt_entry newly_accepted(const finding& breach, const finding& worsening,
                          const debt_entry* earlier, const std::string& reason) {
  const bool is_the_same_debt = earlier != nullptr && earlier->cause == worsening.cause;
  const std::string& kept_reason = reason.empty() && is_the_same_debt ? earlier->reason : reason;
  return {breach.raised,   *breach.measure, worsening.range,   breach.value,
          worsening.cause, kept_reason,     breach.is_per_step};
}

// A percentage is of the baseline's peak. If that falls, what it used to tolerate may become debt.
reference with_peaks_no_higher_than(const measurement& now, reference against) {
  const auto lower = [](gauge_figures& stored, const gauge_figures& current) {
    for (auto& [measure, values] : stored) {
      const figure& peak = figures_of(current, measure)[number::peak];
      if (peak) values[number::peak] = std::min(values[number::peak], peak);
    }
  };
  measurement& stored = against.joined.figures;
  lower(stored.gauges, now.gauges);
  if (stored.net && now.net) lower(stored.net->gauges, now.net->gauges);
  return against;
}

// With a tolerance, an owner can gain a little at each update while another loses as much.
bool may_have_crept_in(const measured_run& run, const finding& breach) {
  return is_exact(*breach.measure) && run.asked.tolerances.contains(*breach.measure);
}

bool is_past_tolerance_alone(const measured_run& run, const finding& breach) {
  const number which = breach.raised == check::growth ? number::growth : number::left;
  return is_past_tolerance(run, nullptr, *breach.measure, which, breach.value);
}

// The findings that make the run's debt worse than the baseline's.
std::vector<finding> worsenings_of(const measured_run& run, const std::vector<finding>& breaches,
                                   const reference& against) {
  const reference stricter = with_peaks_no_higher_than(run.figures, against);
  std::vector<finding> worse = check_figures(run, &stricter);
  std::erase_if(worse, [](const finding& each) { return !each.is_debt; });
  const debt_index raised(worse);
  const debt_index owed(against.joined.debt);
  std::vector<finding> crept_in;
  std::ranges::copy_if(breaches, std::back_inserter(crept_in), [&](const finding& breach) {
    return may_have_crept_in(run, breach) && raised.like(breach) == nullptr &&
           owed.like(breach) == nullptr && is_past_tolerance_alone(run, breach);
  });
  std::ranges::move(crept_in, std::back_inserter(worse));
  return worse;
}

// Without a baseline the same fault may be blamed on another range, and must not get by for that.
void add_breaches_blamed_elsewhere(std::vector<finding>& breaches,
                                   const std::vector<finding>& worsenings) {
  std::set<std::pair<check, std::optional<gauge>>> broken;
  for (const finding& breach : breaches) broken.emplace(breach.raised, breach.measure);
  const debt_index known(breaches);
  std::vector<finding> more;
  std::ranges::copy_if(worsenings, std::back_inserter(more), [&](const finding& each) {
    return broken.contains({each.raised, each.measure}) && known.like(each) == nullptr;
  });
  std::ranges::move(more, std::back_inserter(breaches));
}

}  // namespace

std::string selector_of(const finding& breach) {
  return fmt::format("{}:{}", name_of(breach.raised), breach.range);
}

settlement settle_debt(const measured_run& run, const reference* against,
                       const approval_options& options) {
  std::vector<finding> breaches = check_figures(run, nullptr);
  if (options.only_measured)
    std::erase_if(breaches, [](const finding& each) { return each.measure != gauge::measured; });
  const std::vector<finding> beyond_baseline =
      against != nullptr ? worsenings_of(run, breaches, *against) : breaches;
  add_breaches_blamed_elsewhere(breaches, beyond_baseline);
  const std::vector<debt_entry> stored_debt =
      against != nullptr ? against->joined.debt : std::vector<debt_entry>{};
  const debt_index worsenings(beyond_baseline);
  const debt_index earlier_debt(stored_debt);
  const std::set<cause_id> accepted = accepted_causes(beyond_baseline, options);

  settlement settled;
  for (const finding& breach : breaches) {
    const finding* worsening = worsenings.like(breach);
    const debt_entry* earlier = earlier_debt.like(breach);
    if (worsening == nullptr) {
      const bool is_exactly_gated =
          is_exact(*breach.measure) && has_default_policy(run, *breach.measure);
      if (earlier != nullptr || !may_have_crept_in(run, breach))
        settled.debt.push_back(carried_over(breach, earlier, options.reason, is_exactly_gated));
    } else if (accepted.contains(worsening->cause)) {
      settled.has_new_debt = true;
      settled.debt.push_back(newly_accepted(breach, *worsening, earlier, options.reason));
    } else {
      settled.unaccepted.push_back(*worsening);
    }
  }
  return settled;
}

}  // namespace vramledger
