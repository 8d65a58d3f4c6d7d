#pragma once

#include <compare>
#include <string>
#include <vector>

#include "common/data/measurement.hpp"
#include "common/data/rules.hpp"

// A finding is one failed check, with its cause and the lines that it points to.

namespace vramledger {

// Identifies the fault behind a finding. Findings with one cause are reported together, and are one
// debt. Baselines store it, so it must hold no text that a report might reword.
struct cause_id {
  std::optional<gauge> measure;        // none for an assertion or a planted defect
  std::optional<block_role> overhead;  // set for an overhead in `measured`, such as rounding
  std::string owner;  // "RANGE:NAME[:LINE'S TEXT]"; for an overhead, only the range

  auto operator<=>(const cause_id&) const = default;
};

inline cause_id cause_of(const block_group& group) {
  if (is_overhead(group.role))
    return {.measure = group.measure, .overhead = group.role, .owner = group.range};
  const std::string line = group.statement.empty() ? "" : ":" + group.statement;
  return {.measure = group.measure, .owner = group.range + ":" + group.name + line};
}

// The context lies outside every range.
inline cause_id context_cause() {
  return {.measure = gauge::measured, .owner = "context"};
}

inline cause_id job_cause() {
  return {.measure = gauge::measured, .owner = "job"};
}

// For a fault in a range where no block explains it.
inline cause_id cause_in_range(gauge measure, const std::string& range) {
  return {.measure = measure, .owner = range + ":"};
}

// An owner as a report shows it: an array or a line that a finding points to.
struct suspect {
  std::string range;
  std::string name;
  std::string place;
  std::string detail;
  call_site site;
};

struct finding {
  check raised = check::growth;
  std::optional<gauge> measure;
  std::string range;
  double value = 0;
  double limit = 0;
  std::string message;
  cause_id cause;
  std::string hint;
  std::vector<suspect> suspects;
  // The next two fields apply only to growth.
  bool is_per_call = false;
  bool is_debt = true;  // false if a plain update stores it, without --accept-debt
};

// A breach of the limits that hold without a baseline, which the user has accepted.
struct debt_entry {
  check raised = check::growth;
  gauge measure = gauge::allocated;
  std::string range;
  double value = 0;
  cause_id cause;
  std::string reason;
  bool is_per_call = false;  // a growth's value is for each call, and not each step
};

// "32 KiB" or "3", as the gauge counts.
std::string format_level(gauge measure, double value);
std::string format_range(const std::string& path);
// "halo.cu:41".
std::string format_line(const stack_line& frame);
// The group's source line, or else its name and range.
std::string format_owner(const block_group& group);
std::string describe(const debt_entry& debt);

// Every kind of report names at least this many causes.
inline constexpr std::size_t causes_named = 12;

// Groups the findings by cause. The groups and their members keep the order of `findings`.
std::vector<std::vector<const finding*>> grouped_by_cause(const std::vector<finding>& findings);

}  // namespace vramledger
