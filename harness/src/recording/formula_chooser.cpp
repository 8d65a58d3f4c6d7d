#include "recording/formula_chooser.hpp"

#include <algorithm>
#include <cmath>

#include "formulas/estimate.hpp"
#include "formulas/exact_formulas.hpp"

namespace vramledger {
namespace {

// Only a loop's variable gives more.
constexpr std::size_t most_samples_searched = 64;

std::ptrdiff_t rivals_that_differ(const series& seen, const std::vector<std::string>& formulas,
                                  const param_values& size) {
  if (formulas.size() < 2 || seen.variables.size() != size.size()) return 0;
  point at;
  for (const auto& [name, value] : size) at.push_back(value);
  const std::optional<std::int64_t> chosen = evaluate(formulas.front(), seen.variables, at);
  return std::ranges::count_if(formulas, [&](const std::string& each) {
    return evaluate(each, seen.variables, at) != chosen;
  });
}

}  // namespace

std::optional<std::string> formula_chooser::exact(const series& seen) {
  const auto [known, is_new] = exact_.try_emplace(seen);
  std::vector<std::string>& formulas = known->second;
  if (is_new && depth_ == search::all_formulas && seen.samples.size() <= most_samples_searched) {
    formulas = exact_formulas_for(seen);
  } else if (const auto plain = is_new ? plain_formula_for(seen) : std::nullopt) {
    formulas = {*plain};
  }
  return formulas.empty() ? std::nullopt : std::optional(formulas.front());
}

size_formula formula_chooser::best(const series& seen) {
  if (std::optional<std::string> text = exact(seen)) return {*std::move(text)};
  const auto [known, is_new] = estimated_.try_emplace(seen);
  if (!is_new) return known->second;
  std::string text = estimate_for(seen);
  const double percent = std::ceil(100 * deviation_of(text, seen).value_or(deviation{1}).above);
  return known->second = {std::move(text), std::max(percent, 1.0) / 100};
}

std::optional<param_values> formula_chooser::deciding_size(
    const std::vector<param_values>& sizes) const {
  std::optional<param_values> best;
  std::ptrdiff_t most = 0;
  for (const param_values& size : sizes) {
    std::ptrdiff_t differing = 0;
    for (const auto& [seen, formulas] : exact_)
      differing += rivals_that_differ(seen, formulas, size);
    if (differing <= most) continue;
    most = differing;
    best = size;
  }
  return best;
}

}  // namespace vramledger
