#include "gate/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/limits.hpp"
#include "gate/culprits.hpp"
#include "gate/knock_on.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

std::string about(double count) {
  if (count >= 1e9) return fmt::format("{:.1f} billion", count / 1e9);
  if (count >= 1e7) return fmt::format("{:.0f} million", count / 1e6);
  return count >= 1e6 ? fmt::format("{:.1f} million", count / 1e6) : fmt::format("{:.0f}", count);
}

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, slash);
}

double spread_of(const reference* against, gauge measure, number which) {
  return against != nullptr ? figures_of(against->joined.spread, measure).or_zero(which) : 0;
}

finding finding_for(check raised, gauge measure, const culprit& at_fault, double value,
                    double limit, std::string message) {
  return {raised,         measure, at_fault.range,   value, limit, std::move(message),
          at_fault.cause, "",      at_fault.suspects};
}

class checker {
 public:
  checker(const measured_run& run, const reference* against)
      : run_(run),
        now_(run.figures),
        against_(against),
        culprits_(now_, against != nullptr ? &against->joined.figures : nullptr) {}

  std::vector<finding> check_all() {
    for (const auto& [measure, values] : now_.gauges) {
      if (!run_.asked.gates(measure)) continue;
      check_growth(measure, values);
      if (measure == gauge::allocated || measure == gauge::measured) check_drift(measure);
      check_left(measure, values);
      check_peaks(measure, values);
    }
    std::ranges::stable_sort(findings_, {}, [](const finding& each) {
      return std::pair(each.measure == gauge::measured, each.raised);
    });
    trace_knock_on_effects(findings_, against_);
    if (against_ != nullptr) excuse_knock_on_effects_of_debt(findings_, *against_);
    return std::move(findings_);
  }

 private:
  [[nodiscard]] figure stored(gauge measure, number which) const {
    return against_ != nullptr ? against_->joined.figures[measure][which] : std::nullopt;
  }

  [[nodiscard]] bool is_past_limit(gauge measure, number which, double value, double limit) const {
    // The last term absorbs the rounding of a growth, and is far below one byte.
    return beyond_spread(run_, against_, measure, which, value - limit) >
           tolerance_of(run_, against_, measure) + 1e-3;
  }

  [[nodiscard]] std::string limit_text(gauge measure, number which, double limit) const {
    return fmt::format("({} {})", stored(measure, which) ? "baseline" : "limit",
                       format_level(measure, limit));
  }

  // One finding for each range at fault, so that each can be mended or accepted by itself.
  template <class Describe>
  void blame(check raised, gauge measure, number which, double value, double limit,
             Describe describe) {
    std::vector<culprit> culprits;
    if (is_exact(measure)) culprits = culprits_.risen(measure, which);
    if (culprits.size() < 2) {
      culprits = {culprits_.likeliest(measure, which)};
      culprits[0].value = value;
      culprits[0].before = limit;
    }
    for (const culprit& each : culprits) {
      findings_.push_back(
          finding_for(raised, measure, each, each.value, each.before,
                      describe(each.value, limit_text(measure, which, each.before))));
    }
  }

  [[nodiscard]] std::string outlook(gauge measure, double growth) const {
    if ((measure != gauge::allocated && measure != gauge::measured) || !run_.device.capacity)
      return "";
    const double room =
        *run_.device.capacity - now_.context.value_or(0) - now_[measure].or_zero(number::setup);
    return fmt::format(": the card fills after about {} steps",
                       about(std::max(0.0, room) / growth));
  }

  void check_growth(gauge measure, const figures& values) {
    const figure& growth = values[number::growth];
    const double limit = stored(measure, number::growth).value_or(0);
    if (!growth || !is_past_limit(measure, number::growth, *growth, limit)) return;
    blame(check::growth, measure, number::growth, *growth, limit,
          [&](double value, const std::string& against) {
            return fmt::format("{} grows {} a step {}{}", name_of(measure),
                               format_level(measure, value), against, outlook(measure, value));
          });
    if (values.uneven) {
      findings_.back().hint =
          "the level does not rise steadily: if these are late workspaces, run more steps or a "
          "longer warm-up";
    }
  }

  void check_left(gauge measure, const figures& values) {
    figure limit = stored(measure, number::left);
    if (!limit && !run_.is_program && is_exact(measure)) limit = 0;
    const double left = values.or_zero(number::left);
    if (!limit || !is_past_limit(measure, number::left, left, *limit)) return;
    blame(check::left, measure, number::left, left, *limit,
          [&](double value, const std::string& against) {
            return fmt::format("{} ends at {} {}", name_of(measure), format_level(measure, value),
                               against);
          });
  }

  // From the leaves up, so that a range takes its cause from the worst range below it.
  void check_peaks(gauge measure, const figures& values) {
    const figure limit = stored(measure, number::peak);
    if (!limit) return;
    std::map<std::string_view, double> stored_peaks;
    for (const range_figures& range : against_->joined.figures.ranges) {
      stored_peaks[range.path] = figures_of(range.gauges, measure).or_zero(number::peak);
    }
    std::map<std::string_view, std::optional<culprit>> worst_below;
    // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the reversed view
    for (auto range = now_.ranges.rbegin(); range != now_.ranges.rend(); ++range) {
      std::optional<culprit> worst = std::move(worst_below[range->path]);
      if (const auto before = stored_peaks.find(range->path); before != stored_peaks.end()) {
        check_peak(measure, range->path, figures_of(range->gauges, measure).or_zero(number::peak),
                   before->second, worst);
      }
      std::optional<culprit>& worst_of_parent = worst_below[parent_of(range->path)];
      if (worst && (!worst_of_parent || worst->value > worst_of_parent->value))
        worst_of_parent = std::move(worst);
    }
    check_peak(measure, "", values.or_zero(number::peak), *limit, worst_below[""]);
  }

  // Where no range below has failed, this one's culprit becomes the `worst`.
  void check_peak(gauge measure, const std::string& path, double peak, double before,
                  std::optional<culprit>& worst) {
    if (!is_past_limit(measure, number::peak, peak, before)) return;
    if (!worst) {
      worst = culprits_.likeliest(measure, number::peak, path);
      worst->value = peak - before;
    }
    findings_.push_back(finding_for(
        check::peak, measure, *worst, peak, before,
        fmt::format("{} peaks at {}{} (baseline {}, +{})", name_of(measure),
                    format_level(measure, peak), path.empty() ? "" : " in " + path,
                    format_level(measure, before), format_level(measure, peak - before))));
    if (!path.empty()) findings_.back().range = path;
  }

  void check_drift(gauge measure) {
    const figure& counted = run_.asked.counted;
    const number which = number_at(run_.asked.counted_at);
    const figure& taken = (is_exact(measure) ? now_.taken_exact : now_.taken_measured)[which];
    if (!counted || !taken) return;
    const double gap = *taken - *counted;
    figure stored_gap;
    if (against_ != nullptr)
      stored_gap = is_exact(measure) ? against_->exact_gap : against_->measured_gap;

    double limit = std::max(0.0, stored_gap.value_or(0));
    if (!stored_gap && !is_exact(measure)) {
      limit = loosest_estimate(*counted) - *counted;
      if (gap <= limit) return;
    } else if ((!stored_gap && run_.is_program) ||
               !is_past_limit(measure, which, gap - spread_of(against_, gauge::managed, which),
                              limit)) {
      return;
    }
    const bool has_managed = now_[gauge::managed].or_zero(number::peak) > 0;
    findings_.push_back(finding_for(
        check::drift, measure, culprits_.of_drift(measure, which, gap, gap - limit), gap, limit,
        fmt::format("{}{} is {} above the counted {} at {} ({} {})", name_of(measure),
                    has_managed ? " + managed" : "", format_bytes(gap), format_bytes(*counted),
                    name_of(run_.asked.counted_at), stored_gap ? "baseline" : "limit",
                    format_bytes(limit))));
  }

  const measured_run& run_;
  const measurement& now_;
  const reference* against_;
  culprit_finder culprits_;
  std::vector<finding> findings_;
};

}  // namespace

double tolerance_of(const measured_run& run, const reference* against, gauge measure) {
  figure peak = against != nullptr ? against->joined.figures[measure][number::peak] : std::nullopt;
  if (!peak) peak = run.figures[measure].or_zero(number::peak);
  const auto given = run.asked.tolerances.find(measure);
  if (given == run.asked.tolerances.end())
    return is_exact(measure) ? 0 : std::max(4.0 * mib, *peak / 100);
  switch (given->second.kind) {
    case tolerance::unit::absolute: return given->second.amount;
    case tolerance::unit::percent: return *peak * given->second.amount / 100;
    case tolerance::unit::off: break;
  }
  return std::numeric_limits<double>::infinity();
}

double beyond_spread(const measured_run& run, const reference* against, gauge measure, number which,
                     double difference) {
  const double steps = which == number::growth ? 2 * static_cast<double>(run.figures.window) : 1;
  return (difference - spread_of(against, measure, which)) * steps;
}

std::vector<finding> check_figures(const measured_run& run, const reference* against) {
  return checker(run, against).check_all();
}

std::vector<finding> check_budget(const measured_run& run, const std::vector<finding>& findings) {
  if (!run.asked.budget) return {};
  const measurement& now = run.figures;
  const double peak = card_bytes_needed(now);
  if (peak <= *run.asked.budget) return {};

  const gauge measure =
      peak > now.taken_exact.or_zero(number::peak) ? gauge::measured : gauge::allocated;
  const bool mostly_managed =
      now[gauge::managed].or_zero(number::peak) > now[measure].or_zero(number::peak);
  finding broken = finding_for(
      check::budget, measure,
      culprit_finder(now, nullptr)
          .likeliest(mostly_managed ? gauge::managed : measure, number::peak),
      peak, *run.asked.budget,
      fmt::format("the peak of {}{} is {} over the budget of {}", format_bytes(peak),
                  measure == gauge::measured ? ", context included," : "",
                  format_bytes(peak - *run.asked.budget), format_bytes(*run.asked.budget)));
  const auto risen = std::ranges::find_if(findings, [](const finding& each) {
    return each.raised == check::peak &&
           (each.measure == gauge::allocated || each.measure == gauge::managed ||
            each.measure == gauge::measured);
  });
  if (risen != findings.end()) {
    broken.range = risen->range;
    broken.cause = risen->cause;
    broken.suspects = risen->suspects;
  }
  return {broken};
}

}  // namespace vramledger
