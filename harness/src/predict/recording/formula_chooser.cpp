#include "predict/recording/formula_chooser.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/limits.hpp"
#include "predict/formulas/conditions.hpp"
#include "predict/formulas/estimate.hpp"
#include "predict/formulas/exact_formulas.hpp"
#include "predict/recording/formula_checks.hpp"

namespace vramledger {
namespace {

// Only a series over a loop's variable has more samples, and the search would take too long.
constexpr std::size_t most_samples_searched = 80;
// The frameworks round each block to 512 bytes, and one line may hold a hundred.
constexpr std::int64_t rounding_of_a_line = 64 * kib;

// If this many samples beyond the initial runs fit no formula, more samples will fit none either.
constexpr std::size_t samples_to_spare = 6;

std::vector<std::string> those_that_match(std::vector<std::string> formulas, const series& seen) {
  std::erase_if(formulas, [&](const std::string& each) { return !matches(each, seen); });
  return formulas;
}

}  // namespace

void formula_chooser::begin_draft(search depth, bool more_runs_may_follow) {
  depth_ = depth;
  more_runs_may_follow_ = more_runs_may_follow;
  chosen_.clear();
  estimated_.clear();
  wanted_.clear();
}

// A search is slow, and each extra run brings a new draft. So formulas that were found for fewer
// samples are reused while they still match, and a search that failed on many samples is not
// repeated.
std::vector<std::string> formula_chooser::formulas_for(const series& seen) {
  if (const std::optional<std::string> plain = plain_formula_for(seen)) return {*plain};
  if (depth_ == search::polynomials || seen.samples.size() > most_samples_searched) return {};
  if (const auto known = searched_.find(seen); known != searched_.end()) return known->second;
  for (const auto& [earlier, formulas] : searched_) {
    if (earlier.variables != seen.variables ||
        !std::ranges::includes(seen.samples, earlier.samples))
      continue;
    if (formulas.empty() && earlier.samples.size() >= plan_.initial.size() + samples_to_spare)
      return {};
    if (!formulas.empty() && matches(formulas.front(), seen))
      return those_that_match(formulas, seen);
  }
  return searched_[seen] = exact_formulas_for(seen);
}

formula_chooser::choice formula_chooser::choose(const series& seen) {
  std::vector<std::string> formulas;
  if (const std::optional<series> before = without_validation_runs(seen, plan_))
    formulas = formulas_for(*before);
  const bool has_predicted = !formulas.empty() && matches(formulas.front(), seen);
  formulas = has_predicted ? those_that_match(std::move(formulas), seen) : formulas_for(seen);
  if (formulas.empty()) return {};

  std::vector<param_values> wanted = sizes_at_a_jump(formulas.front(), seen, plan_);
  if (wanted.empty()) wanted = deciding_sizes(formulas, seen, plan_);
  if (wanted.empty() && !has_predicted) wanted = validation_sizes_for(seen, plan_);
  wanted_.insert(wanted.begin(), wanted.end());
  const bool is_provisional = !wanted.empty() && more_runs_may_follow_;
  const std::string& text =
      is_provisional ? formulas.front() : highest_at_large_sizes(formulas, seen);
  const bool is_settled = wanted.empty() && text == formulas.front();
  return {.text = text,
          .is_exact = (is_provisional || is_settled) && !has_a_single_jump(text, seen, plan_)};
}

const formula_chooser::choice& formula_chooser::choice_for(const series& seen) {
  const auto [known, is_new] = chosen_.try_emplace(seen);
  if (is_new) known->second = choose(seen);
  return known->second;
}

std::optional<std::string> formula_chooser::exact(const series& seen) {
  const choice& chosen = choice_for(seen);
  return chosen.is_exact ? std::optional(chosen.text) : std::nullopt;
}

size_formula formula_chooser::best(const series& seen) {
  constexpr double least_error = 0.01;
  if (const choice& chosen = choice_for(seen); !chosen.text.empty())
    return {chosen.text, chosen.is_exact ? 0 : least_error};
  const auto [known, is_new] = estimated_.try_emplace(seen);
  if (!is_new) return known->second;
  std::string text = estimate_for(seen);
  const double percent =
      std::ceil(100 * deviation_of(text, seen).value_or(deviation{.above = 1}).above);
  return known->second = {std::move(text), std::clamp(percent / 100, least_error, 1.0)};
}

size_formula formula_chooser::best_for_pooled(const series& seen) {
  if (choice_for(seen).is_exact) return best(seen);
  std::optional<std::string> text = formula_within_rounding(seen, rounding_of_a_line);
  if (!text) text = formula_beyond_a_branch(seen, rounding_of_a_line);
  return text ? size_formula{*text} : best(seen);
}

std::string formula_chooser::condition(const series& happened) {
  const std::optional<size_condition> found = size_condition_for(happened);
  if (!found) return "";
  const std::vector<param_values> wanted = sizes_at_a_jump(found->likeliest, happened, plan_);
  wanted_.insert(wanted.begin(), wanted.end());
  // No run can narrow the gap between two listed sizes.
  const bool is_of_a_list = std::ranges::any_of(plan_.params, [&](const param_choice& param) {
    return !param.listed.empty() && mentions(found->likeliest, param.name);
  });
  const bool is_trusted = wanted.empty() ? found->is_round && !is_of_a_list : more_runs_may_follow_;
  return is_trusted ? found->likeliest : found->widest;
}

}  // namespace vramledger
