#include "predict/recording/part_formulas.hpp"

#include <algorithm>
#include <set>

#include "common/support/text.hpp"
#include "predict/formulas/conditions.hpp"

namespace vramledger {
namespace {

using turn_map = std::map<std::int64_t, bool>;

constexpr std::size_t deepest_loops = 8;

// None if a turn has been seen both ways.
std::optional<turn_map> what_happened(const passages& part, std::size_t loop) {
  turn_map happened;
  for (const passage& each : part) {
    if (happened.try_emplace(each.turns[loop], !each.events.empty()).first->second ==
        each.events.empty())
      return std::nullopt;
  }
  return happened;
}

std::set<bool> outcomes_in(const passages& part) {
  std::set<bool> outcomes;
  for (const passage& each : part) outcomes.insert(!each.events.empty());
  return outcomes;
}

std::optional<turn_pattern> pattern_in(const passages& part, std::size_t loop,
                                       const std::string& counter) {
  const std::optional<turn_map> happened = what_happened(part, loop);
  return happened && outcomes_in(part).size() == 2 ? pattern_of(*happened, counter) : std::nullopt;
}

}  // namespace

std::string passage_rules::enter_loop(const std::string& name) {
  if (counters_.size() == deepest_loops) throw irregular_program{};
  std::string counter = name.empty() ? "i" : name;
  while (std::ranges::count(counters_, counter) + std::ranges::count(all_.params, counter) > 0)
    ++counter[0];
  return counters_.emplace_back(counter);
}

bool passage_rules::is_last_step(const passage& each) const {
  return each.turns.front() + 1 == all_.runs[each.run].trace.steps;
}

std::string passage_rules::turn_condition_for(const passages& part, std::size_t loop) {
  std::optional<turn_pattern> pattern = pattern_in(part, loop, counters_[loop]);
  if (counters_[loop] != "step") return pattern ? pattern->condition : "";

  // Programs often write their output once more in the last step, and where that ends is a guess.
  passages before_last = part;
  std::erase_if(before_last, [this](const passage& each) { return is_last_step(each); });
  if (outcomes_in(before_last) == std::set{false}) return "step == steps - 1";
  if (outcomes_in(before_last) == std::set{true}) return "step < steps - 1";
  const std::optional<turn_pattern> simpler = pattern_in(before_last, loop, "step");
  const auto clumsiness_of = [](const turn_pattern& each) {
    return std::pair(!each.is_periodic, each.condition.size());
  };
  if (simpler && (!pattern || clumsiness_of(*simpler) < clumsiness_of(*pattern))) pattern = simpler;
  if (!pattern) return "";
  steps_to_show_ = std::max(steps_to_show_, pattern->turns_to_show);
  return pattern->condition;
}

std::string passage_rules::condition_for(const passages& part, bool regards_sizes) {
  std::map<std::size_t, bool> runs;  // whether it ever happens there
  for (const passage& each : part) runs[each.run] |= !each.events.empty();
  series by_size{all_.params};
  for (const auto& [run, happens] : runs)
    by_size.samples.push_back({all_.runs[run].at, happens ? 1 : 0});

  std::vector<std::string> conditions;
  if (regards_sizes && by_size.least() == 0) conditions.push_back(formulas_.condition(by_size));
  passages where_it_happens = part;
  std::erase_if(where_it_happens, [&](const passage& each) { return !runs[each.run]; });
  for (std::size_t loop = counters_.size();
       loop-- > 0 && outcomes_in(where_it_happens).size() == 2;) {
    if (!conditions.emplace_back(turn_condition_for(where_it_happens, loop)).empty()) break;
  }
  std::erase(conditions, "");
  return join(conditions, " && ");
}

passage_rules::gathered passage_rules::gather(const passages& part, const measure& amount,
                                              std::optional<std::size_t> loop) const {
  gathered found{{all_.params}};
  if (loop) found.highest.variables.push_back(counters_[*loop]);
  std::map<point, std::int64_t> values;
  for (std::size_t index = 0; index < part.size(); ++index) {
    if (part[index].events.empty()) continue;
    point at = all_.runs[part[index].run].at;
    if (loop) at.push_back(part[index].turns[*loop]);
    const std::int64_t value = amount(index);
    std::int64_t& highest = values.try_emplace(std::move(at), value).first->second;
    found.is_steady = found.is_steady && highest == value;
    highest = std::max(highest, value);
  }
  for (const auto& [at, value] : values) found.highest.samples.push_back({at, value});
  return found;
}

std::optional<std::string> passage_rules::exact_amount(const passages& part, const measure& amount,
                                                       bool counts_idle_runs) {
  if (gathered by_size = gather(part, amount, {}); by_size.is_steady) {
    std::vector<sample>& samples = by_size.highest.samples;
    for (const passage& each : counts_idle_runs ? std::span(part) : std::span<const passage>()) {
      const point& at = all_.runs[each.run].at;
      if (std::ranges::count(samples, at, &sample::at) == 0) samples.push_back({at, 0});
    }
    return formulas_.exact(by_size.highest);
  }
  for (std::size_t loop = counters_.size(); loop-- > 0 && !counts_idle_runs;) {
    if (const gathered by_turn = gather(part, amount, loop); by_turn.is_steady)
      return formulas_.exact(by_turn.highest);
  }
  return std::nullopt;
}

size_formula passage_rules::best_amount(const passages& part, const measure& amount) {
  if (std::optional<std::string> text = exact_amount(part, amount)) return {*std::move(text)};
  size_formula highest = formulas_.best(gather(part, amount, {}).highest);
  highest.error = std::max(highest.error, 0.01);  // it is at best the largest of several sizes
  return highest;
}

}  // namespace vramledger
