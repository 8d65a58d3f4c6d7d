#pragma once

#include <map>

#include "gate/culprits.hpp"

// What the checks share. Only they include this.

namespace vramledger {

// A run beside its reference, and the findings so far.
struct comparison {
  // With no reference, the no-baseline limits hold.
  comparison(const measured_run& judged, const reference* stored_figures);

  [[nodiscard]] figure stored(gauge measure, number which) const;
  [[nodiscard]] bool is_past_limit(gauge measure, number which, double value, double limit) const;
  // The same for a part of the gauge, which has a spread of its own.
  [[nodiscard]] bool is_owner_past_limit(gauge measure, number which, const culprit& owners) const;
  [[nodiscard]] bool is_range_past_limit(gauge measure, const std::string& path, double peak,
                                         double before) const;
  // "(baseline 4 KiB)", or "(limit 0)" if the baseline has no such figure.
  [[nodiscard]] std::string limit_text(gauge measure, number which, double limit) const;

  [[nodiscard]] culprit likeliest(gauge measure, number which,
                                  const std::string& within = "") const;
  // One for each range at fault, so that each can be mended or accepted by itself.
  [[nodiscard]] std::vector<culprit> culprits_of(gauge measure, number which, double value,
                                                 double limit) const;

  const measured_run& run;
  const measurement& now;
  const reference* against;
  std::map<gauge, double> innocently_left;
  culprit_finder culprits;
  std::vector<finding> findings;
};

finding finding_for(check raised, gauge measure, const culprit& at_fault, double value,
                    double limit, std::string message);

// "(baseline 1 MiB, +4 KiB)".
std::string rise_text(gauge measure, double value, double before);

// What a growth is counted by, in the words of a report.
struct growth_unit {
  bool operator==(const growth_unit&) const = default;

  std::string_view each;
  std::string_view plural;
};

inline constexpr growth_unit per_step{"a step", "steps"};

// `loses_more` says that what the driver holds besides goes with this leak.
finding growth_finding(const comparison& with, gauge measure, const culprit& grown,
                       growth_unit unit, bool loses_more);

void check_growth(comparison& with, gauge measure, const figures& values);
// Each of a program's lines on its own clock.
void check_trends(comparison& with, gauge measure);
// The run's, and each of its ranges'.
void check_peaks(comparison& with, gauge measure, const figures& values);
void check_step_peak(comparison& with, gauge measure, const figures& values);
void check_context(comparison& with);

}  // namespace vramledger
