#include "predict/formulas/size_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/base/limits.hpp"
#include "common/expression/expression.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

// A case's params, of which one may have another value.
class param_setting {
 public:
  param_setting(const sizing& sizes, const std::string& param, std::optional<std::int64_t> value)
      : texts_(sizes.params) {
    if (value) values_[param] = value;
  }

  // None if it overflows, or needs more than the params.
  std::optional<std::int64_t> evaluate(const std::string& text) {
    try {
      const symbol_table names{
          .param = [this](std::string_view name) { return value_of(std::string(name)); }};
      return expression::parse(text, names).evaluate({});
    } catch (const value_error&) {
      return std::nullopt;
    }
  }

 private:
  std::optional<std::int64_t> value_of(const std::string& name) {
    const auto text = texts_.find(name);
    // A param stays unknown while it is worked out, which ends a cycle in a damaged file.
    const auto [known, is_new] = values_.try_emplace(name);
    if (is_new && text != texts_.end() && std::ssize(values_) <= limits::nesting)
      known->second = evaluate(text->second);
    return known->second;
  }

  const std::map<std::string, std::string>& texts_;
  std::map<std::string, std::optional<std::int64_t>> values_;
};

// By how many powers of two the size rises when the param doubles, as far out as 64 bits reach.
int degree_in(const std::string& param, const array_formula& formula, const sizing& sizes) {
  for (int power = 24; power > 0; power -= 4) {
    const std::int64_t value = std::int64_t{1} << power;
    const auto low = param_setting(sizes, param, value).evaluate(formula.bytes);
    const auto high = param_setting(sizes, param, 2 * value).evaluate(formula.bytes);
    if (low > 0 && high > 0)
      return static_cast<int>(std::lround(std::log2(static_cast<double>(*high) / *low)));
  }
  return 0;
}

// A new array counts against the highest degree that the case had.
std::string rise_in_degree(const formula_change& change, const sizing& before,
                           const sizing& after) {
  if (!change.after) return "";
  for (const auto& [param, value] : after.params) {
    if (!before.params.contains(param)) continue;
    const int now = degree_in(param, *change.after, after);
    const std::span<const array_formula> earlier =
        change.before ? std::span(&*change.before, 1) : std::span(before.formulas);
    int earlier_value = 0;
    for (auto each = earlier.begin(); each != earlier.end() && earlier_value < now; ++each)
      earlier_value = std::max(earlier_value, degree_in(param, *each, before));
    if (now > earlier_value)
      return fmt::format("the degree in {} rises from {} to {}", param, earlier_value, now);
  }
  return "";
}

// Equal formulas cancel, also under a new name. The rest are paired by name.
std::vector<formula_change> pair_formulas(std::vector<array_formula> gone,
                                          std::vector<array_formula> added) {
  enum class pairs : std::uint8_t { cancel, are_changes };
  std::vector<formula_change> changes;
  const auto pair_up = [&](auto key_of, pairs found) {
    std::multimap<decltype(key_of(array_formula{})), array_formula> waiting;
    for (array_formula& each : gone) waiting.emplace(key_of(each), std::move(each));
    std::erase_if(added, [&](const array_formula& each) {
      const auto match = waiting.lower_bound(key_of(each));
      if (match == waiting.end() || match->first != key_of(each)) return false;
      if (found == pairs::are_changes) changes.push_back({match->second, each});
      waiting.erase(match);
      return true;
    });
    gone.clear();
    for (auto& [key, each] : waiting) gone.push_back(std::move(each));
  };
  pair_up([](const array_formula& each) { return std::pair(each.name, each.bytes); },
          pairs::cancel);
  pair_up([](const array_formula& each) { return each.name; }, pairs::are_changes);
  pair_up([](const array_formula& each) { return each.bytes; }, pairs::cancel);
  for (array_formula& each : added) changes.push_back({.after = std::move(each)});
  for (array_formula& each : gone) changes.push_back({.before = std::move(each)});
  return changes;
}

std::string subject_of(const largest_fit& fit) {
  return fmt::format("the largest {} that fits {}", fit.param, fit.card);
}

std::string value_text(const sizing& sizes) {
  if (!sizes.fits->doubt.empty()) return "not known";
  if (!sizes.fits->value) return "none";
  return (sizes.why_approximate.empty() ? "" : "about ") + with_commas(*sizes.fits->value);
}

void compare_fits(size_changes& changes, const sizing& before, const sizing& after) {
  if (!after.fits) return;
  if (!before.fits || subject_of(*before.fits) != subject_of(*after.fits) ||
      !after.fits->doubt.empty()) {
    changes.headline = describe_fit(after);
  } else if (before.fits->value != after.fits->value) {
    changes.has_fallen = after.fits->value < before.fits->value;
    changes.headline =
        fmt::format("{} {} from {} to {}", subject_of(*after.fits),
                    changes.has_fallen ? "falls" : "rises", value_text(before), value_text(after));
  }
}

// A change matters most at the size that used to fit. With none, it is shown at the case's params.
void evaluate_changes(size_changes& changes, const sizing& before, const sizing& after) {
  const bool has_limit =
      before.fits && before.fits->value && after.params.contains(before.fits->param);
  const largest_fit limit = has_limit ? *before.fits : largest_fit{};
  param_setting setting(after, limit.param, limit.value);
  std::vector<std::string> values;
  for (const auto& [param, text] : after.params) {
    const std::optional<std::int64_t> value = setting.evaluate(param);
    if (value && (!has_limit || param == limit.param))
      values.push_back(fmt::format("{} = {}", param, with_commas(*value)));
  }
  changes.compared_at = short_list(values, limits::recorded_params);
  for (formula_change& change : changes.formulas) {
    const auto earlier_value = change.before ? setting.evaluate(change.before->bytes) : 0;
    const auto now = change.after ? setting.evaluate(change.after->bytes) : 0;
    if (earlier_value && now)
      change.bytes = static_cast<double>(*now) - static_cast<double>(*earlier_value);
    change.rise_in_degree = rise_in_degree(change, before, after);
  }
}

std::string formula_text(const array_formula& formula) {
  return (formula.error > 0 ? "about " : "") + formula.bytes;
}

}  // namespace

std::string describe_fit(const sizing& sizes) {
  return subject_of(*sizes.fits) + " is " + value_text(sizes);
}

size_changes size_changes_between(const std::optional<sizing>& before,
                                  const std::optional<sizing>& after) {
  size_changes changes;
  if (!after) return changes;
  compare_fits(changes, before.value_or(sizing{}), *after);
  if (!before) return changes;
  changes.formulas = pair_formulas(before->formulas, after->formulas);
  evaluate_changes(changes, *before, *after);
  std::ranges::stable_sort(changes.formulas, std::greater{}, [](const formula_change& each) {
    return std::pair(!each.rise_in_degree.empty(), std::abs(each.bytes.value_or(0)));
  });
  return changes;
}

std::string describe(const formula_change& change, const std::string& compared_at) {
  const array_formula& shown = change.after ? *change.after : *change.before;
  const bool has_both = change.before && change.after;
  const char* mark = change.after ? "+ " : "- ";
  std::vector<std::string> parts{
      (has_both ? "~ " : mark) + shown.name,
      (has_both ? formula_text(*change.before) + " -> " : "") + formula_text(shown)};
  if (change.bytes) {
    parts.push_back(fmt::format("{}{}{}", has_both && *change.bytes > 0 ? "+" : "",
                                format_bytes(has_both ? *change.bytes : std::abs(*change.bytes)),
                                compared_at.empty() ? "" : " at " + compared_at));
  }
  parts.insert(parts.end(), {shown.source, change.rise_in_degree});
  std::erase(parts, "");
  return join(parts, "   ");
}

std::vector<std::string> lines_of(const size_changes& changes, const std::string& case_name) {
  constexpr std::size_t formulas_shown = 12;
  if (changes.empty()) return {};
  std::vector<std::string> lines{
      case_name + ": " +
      (changes.headline.empty() ? "its formulas have changed" : changes.headline)};
  for (const formula_change& each : first_of(changes.formulas, formulas_shown))
    lines.push_back("  " + describe(each, changes.compared_at));
  if (changes.formulas.size() > formulas_shown)
    lines.push_back(fmt::format("  and {} more", changes.formulas.size() - formulas_shown));
  return lines;
}

}  // namespace vramledger
