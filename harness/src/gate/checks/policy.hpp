#pragma once

#include "gate/baselines/baseline.hpp"

namespace vramledger {

// What is gated, and how tightly. This is all that the gate does differently for a script, a
// program, a scope and a test.
struct policy {
  std::optional<check> only;  // an assertion asks for one check, and needs no baseline
  bool has_allowances = false;
  bool must_leave_nothing = false;  // on exact gauges; a leftover is then debt
  bool shares_its_pool = false;     // with the code that ran earlier, as a test does
  bool could_count = true;          // false where the user has no way to give `counted`
  bool strict = false;
  bool needs_baseline = true;
  // A tolerance in percent normally refers to the baseline's peak. An update sets this to use the
  // run's peak if that is lower, since the next run will be judged by the lower one.
  bool has_tolerance_of_lower_peak = false;
};

inline bool is_whole_program(const measured_run& run) {
  return run.is_program && !run.is_scope;
}

inline policy policy_for(const measured_run& run, bool strict = false) {
  return {.has_allowances = is_whole_program(run),
          .must_leave_nothing = !run.is_of_real_code(),
          .could_count = !run.is_scope && !run.is_recorded && !run.is_test,
          .strict = strict};
}

}  // namespace vramledger
