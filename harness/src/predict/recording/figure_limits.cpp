#include "predict/recording/figure_limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/base/limits.hpp"
#include "common/support/text.hpp"
#include "predict/recording/array_names.hpp"

namespace vramledger {
namespace {

// One figure of a run: a total, or an owner's part in one.
struct named_figure {
  enum class kind : std::uint8_t { total, range_peak, part, leak };

  kind what = kind::total;
  gauge measure = gauge::allocated;
  number which = number::peak;
  double value = 0;
  const block_group* owner = nullptr;
};

using named_figures = std::map<std::string, named_figure>;

constexpr const char* steps_key = "steps";

std::string key_of(gauge measure, std::string_view figure, const std::string& rest = "") {
  return fmt::format("{} {}{}", name_of(measure), figure, rest);
}

// The name that the owner's array has in the script.
std::string name_of_owner(const block_group& group) {
  return array_name_of({.label = group.statement.empty() ? group.name : "", .where = group.site});
}

bool is_an_owner(const block_group& group) {
  return is_exact(group.measure) && !group.suppressed && !is_set_aside(group.role) &&
         !is_overhead(group.role);
}

void add_totals(named_figures& all, const measured_run& run, gauge measure) {
  using enum number;
  const figures& whole = run.figures[measure];
  for (const number which : {peak, step_peak, steady, left}) {
    // What Python frees at exit differs from run to run.
    if (!whole[which] || whole.or_zero(peak) == 0 || (which == left && run.runs_python)) continue;
    all[key_of(measure, name_of(which))] = {
        .measure = measure, .which = which, .value = *whole[which]};
  }
  // It is chance in which range a pool takes more memory.
  if (run.figures.sets_pools_aside && measure != gauge::pooled) return;
  for (const range_figures& range : run.figures.ranges) {
    const double most = figures_of(range.gauges, measure).or_zero(peak);
    if (!range.belongs_to_library && whole.or_zero(peak) > 0)
      all[key_of(measure, "peak in ", range.path)] = {
          .what = named_figure::kind::range_peak, .measure = measure, .which = peak, .value = most};
  }
}

named_figures figures_in(const measured_run& run) {
  using enum named_figure::kind;
  named_figures all;
  for (const auto& [measure, whole] : run.figures.gauges) {
    if (is_exact(measure) && counts_bytes(measure)) add_totals(all, run, measure);
  }
  for (const block_group& group : run.figures.blocks) {
    if (!is_an_owner(group)) continue;
    const std::string owner = " of " + name_of_owner(group);
    const auto add = [&](named_figure::kind what, std::string_view figure, number which) {
      const named_figure none{
          .what = what, .measure = group.measure, .which = which, .owner = &group};
      all.try_emplace(key_of(group.measure, figure, owner), none).first->second.value +=
          group.bytes.or_zero(which);
    };
    const bool grows =
        run.figures[group.measure].grows_by_owners
            ? is_a_leak(group.trend)
            : run.figures[group.measure][number::growth] > 0 && group.bytes[number::growth] > 0;
    if (grows) add(leak, "leak", number::peak);
    for (const number which : {number::peak, number::steady, number::left}) {
      if (all.contains(key_of(group.measure, name_of(which))) && group.bytes[which] > 0)
        add(part, name_of(which), which);
    }
  }
  return all;
}

// The lines whose blocks are not the same in both runs.
std::set<std::string> lines_that_vary(const measured_run& one, const measured_run& other) {
  std::map<std::string, std::int64_t> differences;
  for (const auto& [run, sign] : {std::pair(&one, 1), std::pair(&other, -1)}) {
    std::vector<std::int64_t> made(run->trace->sites.size());
    for (const trace_event& change : run->trace->events)
      made[change.site] += std::max<std::int64_t>(change.bytes, 0);
    for (std::size_t site = 0; site < made.size(); ++site)
      differences[source_of(run->trace->sites[site].where)] += sign * made[site];
  }
  std::set<std::string> lines;
  for (const auto& [line, difference] : differences) {
    if (difference != 0) lines.insert(line);
  }
  return lines;
}

// How far the same program may exceed a total in another run.
double noise_in(const named_figure& total, const measured_run& run,
                const std::set<std::string>& varying_lines) {
  const bool is_a_peak = total.which == number::peak || total.which == number::step_peak;
  // As in the gate: an asynchronous runtime frees its small blocks when the GPU gets to them.
  double noise = is_a_peak ? std::clamp(total.value / 100, 4.0 * kib, 256.0 * kib) : 2.0 * kib;
  for (const block_group& group : run.figures.blocks) {
    if (!is_an_owner(group) || group.measure != total.measure) continue;
    if (varying_lines.contains(source_of(group.site)))
      noise += group.bytes.or_zero(is_a_peak ? number::peak : total.which) / 2;
    for (const stack_figures& stack : group.stacks) {
      if (stack.varies == variation::none || total.which == number::left) continue;
      noise += is_a_peak ? stack.spread : stack.carried;
      if (stack.varies != variation::input) noise += stack.swing;
    }
  }
  return noise;
}

// Compares a run's figures with the limits.
class limit_check {
 public:
  limit_check(const recording_facts& recorded, const measured_run& run)
      : limits_(recorded.limits),
        run_(run),
        now_(figures_in(run)),
        is_on_another_card_(recorded.device != run.device.profile) {}

  [[nodiscard]] std::vector<stale_array> excess() const {
    std::vector<stale_array> found;
    std::multiset<double> renamed = values_of_gone(" leak of ");
    for (const auto& [key, each] : now_) {
      if (each.what != named_figure::kind::leak || limits_.contains(key) ||
          renamed.extract(each.value))
        continue;
      const std::string amount = counts_bytes(each.measure)
                                     ? format_bytes(each.value)
                                     : fmt::format("{} {}", each.value, name_of(each.measure));
      found.push_back(
          stale_array_for(each, "leaks " + amount + ", and did not when it was recorded"));
    }
    for (const auto what : {named_figure::kind::total, named_figure::kind::range_peak}) {
      for (const auto& [key, each] : now_) {
        if (found.empty() && each.what == what && is_over_its_limit(key, each))
          found = causes_of(key, each);
      }
    }
    return found;
  }

 private:
  [[nodiscard]] double limit_of(const std::string& key) const {
    const auto limit = limits_.find(key);
    return limit == limits_.end() ? 0 : static_cast<double>(limit->second);
  }

  // An owner that is known to grow holds more in a longer run, so the limits do not apply.
  [[nodiscard]] bool follows_the_steps(gauge measure) const {
    return limit_of(steps_key) != static_cast<double>(run_.figures.steps) &&
           std::ranges::any_of(run_.figures.blocks, [&](const block_group& group) {
             return is_an_owner(group) && group.measure == measure && group.trend &&
                    group.trend->kind > trend_kind::held;
           });
  }

  [[nodiscard]] bool is_over_its_limit(const std::string& key, const named_figure& total) const {
    const bool is_a_new_gauge = key == key_of(total.measure, "peak");
    if ((!limits_.contains(key) && !is_a_new_gauge) || follows_the_steps(total.measure))
      return false;
    // Libraries take other workspaces on another kind of card.
    const double for_the_card = is_on_another_card_ ? 1.0 * mib + limit_of(key) / 100 : 0;
    return total.value > limit_of(key) + for_the_card;
  }

  // The values of the owners that are gone. A new owner with such a value is taken to be renamed.
  [[nodiscard]] std::multiset<double> values_of_gone(const std::string& part_of_key) const {
    std::multiset<double> values;
    for (const auto& [key, value] : limits_) {
      if (key.find(part_of_key) != std::string::npos && !now_.contains(key))
        values.insert(static_cast<double>(value));
    }
    return values;
  }

  static stale_array stale_array_for(const named_figure& part, std::string detail) {
    return {.name = name_of_owner(*part.owner),
            .detail = std::move(detail),
            .place = part.owner->place,
            .site = part.owner->site};
  }

  // The owners that hold more than they did, the largest rise first.
  [[nodiscard]] std::vector<stale_array> causes_of(const std::string& total_key,
                                                   const named_figure& total) const {
    constexpr std::size_t most_named = 12;
    const number which = total.which == number::step_peak ? number::peak : total.which;
    const std::string excess =
        fmt::format("{} is {}, and the case allows {}", total_key, format_bytes(total.value),
                    format_bytes(limit_of(total_key)));
    std::multiset<double> renamed = values_of_gone(key_of(total.measure, name_of(which), " of "));
    std::multimap<double, const named_figure*, std::greater<>> rises;
    for (const auto& [key, each] : now_) {
      if (each.what != named_figure::kind::part || each.measure != total.measure ||
          each.which != which || (!limits_.contains(key) && renamed.extract(each.value)))
        continue;
      if (each.value > limit_of(key)) rises.emplace(each.value - limit_of(key), &each);
    }
    if (rises.empty()) return {{"arrays that are live together for longer", excess}};
    std::vector<stale_array> causes;
    for (const auto& [rise, part] : rises) {
      if (causes.size() < most_named)
        causes.push_back(stale_array_for(
            *part, fmt::format("{} more than when recorded, so {}", format_bytes(rise), excess)));
    }
    return causes;
  }

  const figure_limits& limits_;
  const measured_run& run_;
  named_figures now_;
  bool is_on_another_card_;
};

}  // namespace

figure_limits limits_for(const measured_run& one, const measured_run& other) {
  const std::set<std::string> varying_lines = lines_that_vary(one, other);
  figure_limits limits{{steps_key, one.figures.steps}};
  for (const auto& [run, other_run] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    const named_figures of_other_run = figures_in(*other_run);
    for (const auto& [key, each] : figures_in(*run)) {
      double most = each.value;
      if (each.owner == nullptr) {
        const auto in_other_run = of_other_run.find(key);
        most += noise_in(each, *run, varying_lines);
        if (in_other_run != of_other_run.end())
          most += 2 * std::abs(each.value - in_other_run->second.value);
      }
      limits[key] = std::max<std::int64_t>(limits[key], std::llround(std::ceil(most)));
    }
  }
  return limits;
}

std::vector<stale_array> excess_over_limits(const recording_facts& recorded,
                                            const measured_run& run) {
  return limit_check(recorded, run).excess();
}

}  // namespace vramledger
