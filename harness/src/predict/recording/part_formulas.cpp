#include "predict/recording/part_formulas.hpp"

#include <algorithm>
#include <set>

#include "common/support/text.hpp"
#include "predict/formulas/conditions.hpp"

namespace vramledger {
namespace {

using iteration_map = std::map<std::int64_t, bool>;

constexpr std::size_t deepest_loops = 8;

// Whether the part did something in each iteration. None if one iteration had both outcomes.
std::optional<iteration_map> outcome_by_iteration(const execution_list& part, std::size_t loop) {
  iteration_map happened;
  for (const execution& each : part) {
    if (happened.try_emplace(each.iterations[loop], !each.events.empty()).first->second ==
        each.events.empty())
      return std::nullopt;
  }
  return happened;
}

std::set<bool> outcomes_in(const execution_list& part) {
  std::set<bool> outcomes;
  for (const execution& each : part) outcomes.insert(!each.events.empty());
  return outcomes;
}

std::optional<iteration_pattern> pattern_in(const execution_list& part, std::size_t loop,
                                            const std::string& counter) {
  const std::optional<iteration_map> happened = outcome_by_iteration(part, loop);
  return happened && outcomes_in(part).size() == 2 ? pattern_of(*happened, counter) : std::nullopt;
}

}  // namespace

std::string part_formulas::enter_loop(const std::string& name) {
  if (counters_.size() == deepest_loops) throw irregular_program{};
  std::string counter = name.empty() ? "i" : name;
  while (std::ranges::count(counters_, counter) + std::ranges::count(all_.params, counter) > 0)
    ++counter[0];
  return counters_.emplace_back(counter);
}

bool part_formulas::is_last_step(const execution& each) const {
  return each.iterations.front() + 1 == all_.runs[each.run].trace.steps;
}

std::string part_formulas::iteration_condition_for(const execution_list& part, std::size_t loop) {
  std::optional<iteration_pattern> pattern = pattern_in(part, loop, counters_[loop]);
  if (counters_[loop] != "step") return pattern ? pattern->condition : "";

  // The last step often differs: programs write their output once more, and where it ends is a
  // guess.
  execution_list before_last = part;
  std::erase_if(before_last, [this](const execution& each) { return is_last_step(each); });
  if (outcomes_in(before_last) == std::set{false}) return "step == steps - 1";
  if (outcomes_in(before_last) == std::set{true}) return "step < steps - 1";
  const std::optional<iteration_pattern> simpler = pattern_in(before_last, loop, "step");
  const auto complexity_of = [](const iteration_pattern& each) {
    return std::pair(!each.is_periodic, each.condition.size());
  };
  if (simpler && (!pattern || complexity_of(*simpler) < complexity_of(*pattern))) pattern = simpler;
  if (!pattern) return "";
  steps_needed_ = std::max(steps_needed_, pattern->iterations_needed);
  return pattern->condition;
}

std::string part_formulas::condition_for(const execution_list& part, empty_runs empties) {
  std::map<std::size_t, bool> runs;  // whether it ever happens there
  for (const execution& each : part) runs[each.run] |= !each.events.empty();
  series by_size{all_.params};
  for (const auto& [run, happens] : runs)
    by_size.samples.push_back({all_.runs[run].at, happens ? 1 : 0});

  std::vector<std::string> conditions;
  if (empties == empty_runs::are_left_out && by_size.least() == 0)
    conditions.push_back(formulas_.condition(by_size));
  execution_list where_it_happens = part;
  std::erase_if(where_it_happens, [&](const execution& each) { return !runs[each.run]; });
  for (std::size_t loop = counters_.size();
       loop-- > 0 && outcomes_in(where_it_happens).size() == 2;) {
    if (!conditions.emplace_back(iteration_condition_for(where_it_happens, loop)).empty()) break;
  }
  std::erase(conditions, "");
  return join(conditions, " && ");
}

part_formulas::amount_samples part_formulas::gather(const execution_list& part,
                                                    const amount_reader& amount,
                                                    std::optional<std::size_t> loop) const {
  amount_samples found{{all_.params}};
  if (loop) found.highest.variables.push_back(counters_[*loop]);
  std::map<point, std::int64_t> values;
  for (std::size_t index = 0; index < part.size(); ++index) {
    if (part[index].events.empty()) continue;
    point at = all_.runs[part[index].run].at;
    if (loop) at.push_back(part[index].iterations[*loop]);
    const std::int64_t value = amount(index);
    std::int64_t& highest = values.try_emplace(std::move(at), value).first->second;
    found.is_unambiguous = found.is_unambiguous && highest == value;
    highest = std::max(highest, value);
  }
  for (const auto& [at, value] : values) found.highest.samples.push_back({at, value});
  return found;
}

std::optional<std::string> part_formulas::exact_amount(const execution_list& part,
                                                       const amount_reader& amount,
                                                       empty_runs empties) {
  if (amount_samples by_size = gather(part, amount, {}); by_size.is_unambiguous) {
    std::vector<sample>& samples = by_size.highest.samples;
    for (const execution& each :
         empties == empty_runs::count_as_zero ? std::span(part) : std::span<const execution>()) {
      const point& at = all_.runs[each.run].at;
      if (std::ranges::count(samples, at, &sample::at) == 0) samples.push_back({at, 0});
    }
    return formulas_.exact(by_size.highest);
  }
  for (std::size_t loop = counters_.size(); loop-- > 0 && empties == empty_runs::are_left_out;) {
    if (const amount_samples by_iteration = gather(part, amount, loop); by_iteration.is_unambiguous)
      return formulas_.exact(by_iteration.highest);
  }
  return std::nullopt;
}

size_formula part_formulas::best_amount(const execution_list& part, const amount_reader& amount) {
  if (std::optional<std::string> text = exact_amount(part, amount)) return {*std::move(text)};
  size_formula highest = formulas_.best(gather(part, amount, {}).highest);
  highest.error = std::max(highest.error, 0.01);  // it is at best the largest of several sizes
  return highest;
}

}  // namespace vramledger
