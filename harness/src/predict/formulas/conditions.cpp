#include "predict/formulas/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/support/text.hpp"
#include "predict/formulas/round_numbers.hpp"

namespace vramledger {
namespace {

using iteration_map = std::map<std::int64_t, bool>;

constexpr std::size_t most_alternatives = 4;
constexpr std::int64_t longest_period = 1000;
// A periodic pattern may start this late, since a loop's first iterations often differ.
constexpr std::int64_t latest_start = 3;

std::vector<std::int64_t> iterations_with(bool outcome, const iteration_map& happened) {
  std::vector<std::int64_t> iterations;
  for (const auto& [iteration, has_happened] : happened) {
    if (has_happened == outcome) iterations.push_back(iteration);
  }
  return iterations;
}

// Lists the iterations in which it happens, or those in which it doesn't, whichever are fewer.
std::optional<std::string> listing_of(const iteration_map& happened, const std::string& counter) {
  const std::vector<std::int64_t> with = iterations_with(true, happened);
  const std::vector<std::int64_t> without = iterations_with(false, happened);
  const bool lists_absences = without.size() < with.size();
  const std::vector<std::int64_t>& iterations = lists_absences ? without : with;
  if (iterations.empty() || iterations.size() > most_alternatives) return std::nullopt;
  std::vector<std::string> parts;
  parts.reserve(iterations.size());
  for (const std::int64_t iteration : iterations)
    parts.push_back(fmt::format("{} {} {}", counter, lists_absences ? "!=" : "==", iteration));
  const std::string text = join(parts, lists_absences ? " && " : " || ");
  return parts.size() > 1 && !lists_absences ? "(" + text + ")" : text;
}

std::optional<iteration_pattern> before_or_after(const iteration_map& happened,
                                                 const std::string& counter) {
  const std::vector<std::int64_t> with = iterations_with(true, happened);
  const std::vector<std::int64_t> without = iterations_with(false, happened);
  if (with.size() > 1 && with.front() > without.back())
    return iteration_pattern{fmt::format("{} > {}", counter, without.back()), without.back() + 1};
  if (with.size() > 1 && with.back() < without.front() && without.size() > 1)
    return iteration_pattern{fmt::format("{} < {}", counter, without.front()), without.front()};
  return std::nullopt;
}

// A period that holds from `start` on. The event must have been seen in two periods.
std::optional<iteration_pattern> periodic(const iteration_map& happened, std::int64_t start,
                                          const std::string& counter) {
  const std::vector<std::int64_t> with = iterations_with(true, happened);
  for (std::int64_t period = 2; period <= std::min(with.back() - with.front(), longest_period);
       ++period) {
    iteration_map by_remainder;
    const bool repeats =
        std::all_of(happened.lower_bound(start), happened.end(), [&](const auto& iteration) {
          return by_remainder.try_emplace(iteration.first % period, iteration.second)
                     .first->second == iteration.second;
        });
    const bool is_seen_twice = happened.rbegin()->first + 1 - start >= period + period / 2;
    if (!repeats || !is_seen_twice) continue;
    const auto listing = listing_of(by_remainder, fmt::format("{} % {}", counter, period));
    if (!listing) return std::nullopt;
    if (start == 0)
      return iteration_pattern{
          .condition = *listing, .iterations_needed = period, .is_periodic = true};
    return iteration_pattern{
        .condition = with.front() >= start
                         ? fmt::format("{} && {} >= {}", *listing, counter, start)
                         : fmt::format("({} || {} < {})", *listing, counter, start),
        .iterations_needed = period,
        .is_periodic = true};
  }
  return std::nullopt;
}

// `subject` is a variable, or their product.
std::optional<size_condition> threshold_for(const series& happened, const std::string& subject) {
  std::array<std::set<std::int64_t>, 2> values;  // without it, and with it
  for (const sample& each : happened.samples)
    values.at(each.value).insert(evaluate(subject, happened.variables, each.at).value_or(0));
  const bool is_of_large_sizes = *values[0].rbegin() < *values[1].begin();
  const std::int64_t below = *values[is_of_large_sizes ? 0 : 1].rbegin();
  const std::int64_t above = *values[is_of_large_sizes ? 1 : 0].begin();
  if (below >= above) return std::nullopt;
  // The bound belongs to the small sizes, unless it is the least of the large ones.
  const auto text_for = [&](std::int64_t bound) {
    const char* relation = is_of_large_sizes ? ">" : "<=";
    if (bound == above) relation = is_of_large_sizes ? ">=" : "<";
    return fmt::format("{} {} {}", subject, relation, bound);
  };
  const std::vector<std::int64_t> round = round_numbers_between(below, above);
  return size_condition{
      .likeliest = text_for(round.empty() ? below + (above - below) / 2 : round.front()),
      .widest = text_for(is_of_large_sizes ? below : above),
      .is_round = !round.empty()};
}

std::optional<size_condition> remainder_for(const series& happened, const std::string& subject) {
  for (const int tile : {2, 4, 8, 16, 32, 64}) {
    for (const char* relation : {"!=", "=="}) {
      const std::string text = fmt::format("{} % {} {} 0", subject, tile, relation);
      if (matches(text, happened)) return size_condition{text, text};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<iteration_pattern> pattern_of(const iteration_map& happened,
                                            const std::string& counter) {
  if (auto pattern = before_or_after(happened, counter)) return pattern;
  for (std::int64_t start = 0; start <= latest_start; ++start) {
    const auto is_like_first = [&](const auto& iteration) {
      return iteration.second == happened.begin()->second;
    };
    if (!std::all_of(happened.begin(), happened.lower_bound(start), is_like_first)) break;
    if (auto pattern = periodic(happened, start, counter)) return pattern;
  }
  const auto listing = listing_of(happened, counter);
  if (!listing) return std::nullopt;
  const bool is_mostly_so =
      iterations_with(true, happened).size() > iterations_with(false, happened).size();
  return iteration_pattern{*listing, iterations_with(!is_mostly_so, happened).back() + 1};
}

std::optional<size_condition> size_condition_for(const series& happened) {
  std::vector<std::string> subjects = happened.variables;
  if (subjects.size() > 1) subjects.push_back(join(happened.variables, " * "));
  for (const std::string& subject : subjects) {
    if (auto condition = threshold_for(happened, subject)) return condition;
    if (auto condition = remainder_for(happened, subject)) return condition;
  }
  return std::nullopt;
}

}  // namespace vramledger
