#include "gate/debt.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "gate/checks.hpp"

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

debt_entry carried_over(const finding& breach, const debt_entry* earlier,
                        const std::string& reason) {
  if (earlier == nullptr)
    return {breach.raised, *breach.measure, breach.range, breach.value, breach.cause, reason};
  debt_entry kept = *earlier;
  kept.value = breach.value;
  return kept;
}

// The range and cause come from `worsening`: only a comparison with the baseline can tell which
// array made a gap grow.
debt_entry newly_accepted(const finding& breach, const finding& worsening,
                          const debt_entry* earlier, const std::string& reason) {
  const std::string& kept_reason = reason.empty() && earlier != nullptr ? earlier->reason : reason;
  return {breach.raised, *breach.measure, worsening.range,
          breach.value,  worsening.cause, kept_reason};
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
      against != nullptr ? check_figures(run, against) : breaches;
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
      settled.debt.push_back(carried_over(breach, earlier, options.reason));
    } else if (accepted.contains(worsening->cause)) {
      settled.debt.push_back(newly_accepted(breach, *worsening, earlier, options.reason));
    } else {
      settled.unaccepted.push_back(*worsening);
    }
  }
  return settled;
}

}  // namespace vramledger
