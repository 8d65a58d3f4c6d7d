#include "gate/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "gate/culprits.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

std::string about(double count) {
  if (count >= 1e9) return fmt::format("{:.1f} billion", count / 1e9);
  if (count >= 1e7) return fmt::format("{:.0f} million", count / 1e6);
  return count >= 1e6 ? fmt::format("{:.1f} million", count / 1e6) : fmt::format("{:.0f}", count);
}

double spread_of(const reference* limits, gauge measure, number which) {
  return limits != nullptr ? figures_of(limits->limits.spread, measure).or_zero(which) : 0;
}

finding finding_for(check raised, gauge measure, const culprit& at_fault, double value,
                    double limit, std::string message) {
  return {raised,         measure, at_fault.range,   value, limit, std::move(message),
          at_fault.cause, "",      at_fault.suspects};
}

class checker {
 public:
  checker(const case_result& result, const reference* limits)
      : result_(result),
        now_(result.figures),
        limits_(limits),
        culprits_(now_, limits != nullptr ? &limits->limits.figures : nullptr) {}

  std::vector<finding> run() {
    for (const auto& [measure, values] : now_.gauges) {
      if (!result_.asked.gates(measure)) continue;
      check_growth(measure, values);
      if (measure == gauge::allocated || measure == gauge::measured) check_drift(measure);
      check_left(measure, values);
      check_peaks(measure, values);
    }
    std::ranges::stable_sort(findings_, {}, [](const finding& each) {
      return std::pair(each.measure == gauge::measured, each.raised);
    });
    join_measured_causes();
    return std::move(findings_);
  }

 private:
  [[nodiscard]] figure stored(gauge measure, number which) const {
    return limits_ != nullptr ? limits_->limits.figures[measure][which] : std::nullopt;
  }

  [[nodiscard]] bool passes(gauge measure, number which, double value, double limit) const {
    // The last term absorbs the rounding of a growth, and is far below one byte.
    return beyond_spread(result_, limits_, measure, which, value - limit) >
           tolerance_of(result_, limits_, measure) + 1e-3;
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
    if ((measure != gauge::allocated && measure != gauge::measured) || !result_.device.capacity)
      return "";
    const double room =
        *result_.device.capacity - now_.context.value_or(0) - now_[measure].or_zero(number::setup);
    return fmt::format(": the card fills after about {} steps",
                       about(std::max(0.0, room) / growth));
  }

  void check_growth(gauge measure, const figures& values) {
    const figure& growth = values[number::growth];
    const double limit = stored(measure, number::growth).value_or(0);
    if (!growth || !passes(measure, number::growth, *growth, limit)) return;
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
    if (!limit && !result_.is_program && is_exact(measure)) limit = 0;
    const double left = values.or_zero(number::left);
    if (!limit || !passes(measure, number::left, left, *limit)) return;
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
    for (const range_figures& range : limits_->limits.figures.ranges) {
      stored_peaks[range.path] = figures_of(range.gauges, measure).or_zero(number::peak);
    }
    std::vector<culprit> leaves;
    const auto raise = [&](const std::string& path, double peak, double before) {
      if (!passes(measure, number::peak, peak, before)) return;
      const culprit* worst = nullptr;
      for (const culprit& leaf : leaves) {
        if (is_within(leaf.range, path) && (worst == nullptr || leaf.value > worst->value))
          worst = &leaf;
      }
      if (worst == nullptr) {
        leaves.push_back(culprits_.likeliest(measure, number::peak, path));
        leaves.back().value = peak - before;
        worst = &leaves.back();
      }
      findings_.push_back(finding_for(
          check::peak, measure, *worst, peak, before,
          fmt::format("{} peaks at {}{} (baseline {}, +{})", name_of(measure),
                      format_level(measure, peak), path.empty() ? "" : " in " + path,
                      format_level(measure, before), format_level(measure, peak - before))));
      if (!path.empty()) findings_.back().range = path;
    };
    // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the reversed view
    for (auto range = now_.ranges.rbegin(); range != now_.ranges.rend(); ++range) {
      const auto before = stored_peaks.find(range->path);
      if (before == stored_peaks.end()) continue;
      raise(range->path, figures_of(range->gauges, measure).or_zero(number::peak), before->second);
    }
    raise("", values.or_zero(number::peak), *limit);
  }

  void check_drift(gauge measure) {
    const figure& counted = result_.asked.counted;
    const number which = number_at(result_.asked.counted_at);
    const figure& taken = (is_exact(measure) ? now_.taken_exact : now_.taken_measured)[which];
    if (!counted || !taken) return;
    const double gap = *taken - *counted;
    figure stored_gap;
    if (limits_ != nullptr)
      stored_gap = is_exact(measure) ? limits_->exact_gap : limits_->measured_gap;

    double limit = std::max(0.0, stored_gap.value_or(0));
    if (!stored_gap && !is_exact(measure)) {
      limit = loosest_estimate(*counted) - *counted;
      if (gap <= limit) return;
    } else if ((!stored_gap && result_.is_program) ||
               !passes(measure, which, gap - spread_of(limits_, gauge::managed, which), limit)) {
      return;
    }
    const bool has_managed = now_[gauge::managed].or_zero(number::peak) > 0;
    findings_.push_back(finding_for(
        check::drift, measure, culprits_.of_drift(measure, which, gap, gap - limit), gap, limit,
        fmt::format("{}{} is {} above the counted {} at {} ({} {})", name_of(measure),
                    has_managed ? " + managed" : "", format_bytes(gap), format_bytes(*counted),
                    name_of(result_.asked.counted_at), stored_gap ? "baseline" : "limit",
                    format_bytes(limit))));
  }

  // What the driver adds in a range where an exact gauge fails, or has debt, is that fault's doing.
  void join_measured_causes() {
    const std::vector<debt_entry> none;
    const std::vector<debt_entry>& debts = limits_ != nullptr ? limits_->limits.debt : none;
    const auto debt_in = [&](const std::string& range) {
      return std::ranges::find_if(debts, [&](const debt_entry& debt) {
        return is_exact(debt.measure) && debt.range == range;
      });
    };
    for (finding& each : findings_) {
      if (each.measure != gauge::measured || !each.cause.starts_with("measured:")) continue;
      const auto exact = std::ranges::find_if(findings_, [&](const finding& other) {
        return other.measure != gauge::measured && other.range == each.range;
      });
      if (exact != findings_.end()) {
        each.cause = exact->cause;
      } else if (const auto debt = debt_in(each.range);
                 debt != debts.end() && may_follow_from(*debt, each)) {
        each.cause = debt->cause;
      }
    }
    // Limits that this device has measured for the debt need no such cover.
    if (limits_ == nullptr || (stored(gauge::measured, number::peak) && !limits_->profile_is_stale))
      return;
    std::erase_if(findings_, [&](const finding& each) {
      return each.measure == gauge::measured &&
             std::ranges::any_of(debts, [&](const debt_entry& debt) {
               return is_exact(debt.measure) && debt.cause == each.cause;
             });
    });
  }

  // Leaked bytes bring rounding with them, but never kernel stacks.
  static bool may_follow_from(const debt_entry& debt, const finding& measured) {
    const bool is_drivers = measured.cause.ends_with(title_of(block_role::driver));
    return is_drivers != counts_bytes(debt.measure);
  }

  const case_result& result_;
  const measurement& now_;
  const reference* limits_;
  culprit_finder culprits_;
  std::vector<finding> findings_;
};

}  // namespace

double tolerance_of(const case_result& result, const reference* limits, gauge measure) {
  figure peak = limits != nullptr ? limits->limits.figures[measure][number::peak] : std::nullopt;
  if (!peak) peak = result.figures[measure].or_zero(number::peak);
  const auto given = result.asked.tolerances.find(measure);
  if (given == result.asked.tolerances.end())
    return is_exact(measure) ? 0 : std::max(4.0 * mib, *peak / 100);
  switch (given->second.kind) {
    case tolerance::unit::absolute: return given->second.amount;
    case tolerance::unit::percent: return *peak * given->second.amount / 100;
    case tolerance::unit::off: break;
  }
  return std::numeric_limits<double>::infinity();
}

double beyond_spread(const case_result& result, const reference* limits, gauge measure,
                     number which, double difference) {
  const double steps = which == number::growth ? 2 * static_cast<double>(result.figures.window) : 1;
  return (difference - spread_of(limits, measure, which)) * steps;
}

std::vector<finding> check_figures(const case_result& result, const reference* limits) {
  return checker(result, limits).run();
}

std::vector<finding> check_budget(const case_result& result, const std::vector<finding>& findings) {
  if (!result.asked.budget) return {};
  const measurement& now = result.figures;
  const double peak = card_bytes_needed(now);
  if (peak <= *result.asked.budget) return {};

  const gauge measure =
      peak > now.taken_exact.or_zero(number::peak) ? gauge::measured : gauge::allocated;
  const bool mostly_managed =
      now[gauge::managed].or_zero(number::peak) > now[measure].or_zero(number::peak);
  finding broken = finding_for(
      check::budget, measure,
      culprit_finder(now, nullptr)
          .likeliest(mostly_managed ? gauge::managed : measure, number::peak),
      peak, *result.asked.budget,
      fmt::format("the peak of {}{} is {} over the budget of {}", format_bytes(peak),
                  measure == gauge::measured ? ", context included," : "",
                  format_bytes(peak - *result.asked.budget), format_bytes(*result.asked.budget)));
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
