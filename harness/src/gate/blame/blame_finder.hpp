#pragma once

#include <span>
#include <string>
#include <vector>

#include "gate/blame/suspects.hpp"

namespace vramledger {

// Finds the ranges and owners behind a finding by comparing what each holds with the baseline.
class blame_finder {
 public:
  explicit blame_finder(const std::vector<owner>& owners);

  // The ranges at or below `within` in which `which` rose, the largest rise first. An owner whose
  // rise is no more than `noise` is no suspect.
  [[nodiscard]] std::vector<blamed_range> risen(gauge measure, number which,
                                                const std::string& within = "",
                                                double noise = 0) const;
  // The first of `risen`, or else the range that holds the most.
  [[nodiscard]] blamed_range likeliest(gauge measure, number which, const std::string& within = "",
                                       double noise = 0) const;
  // The same for the peak of the steps. It leaves out owners that only the set-up has.
  [[nodiscard]] blamed_range likeliest_in_steps(gauge measure, double noise) const;
  // The owners that may explain a `gap` between taken and counted, which is `rise` above its limit.
  [[nodiscard]] blamed_range of_drift(gauge measure, number which, double gap, double rise) const;

 private:
  // One way to measure how far an owner has risen.
  using rise_reader = double (*)(const owner&, number);

  [[nodiscard]] std::vector<blamed_range> compare(std::span<const owner* const> owners,
                                                  number which, rise_reader rise_of,
                                                  double noise) const;
  [[nodiscard]] blamed_range largest(gauge measure, number which, const std::string& within) const;

  const std::vector<owner>& owners_;
  bool has_baseline_;
};

// The debt of an exact gauge that explains a rise of `measured`. Null if there is none.
const debt_entry* debt_behind(const blamed_range& effect, std::span<const debt_entry> debts);

inline finding finding_for(check raised, gauge measure, const blamed_range& blamed, double value,
                           double limit, std::string message) {
  return {.raised = raised,
          .measure = measure,
          .range = blamed.range,
          .value = value,
          .limit = limit,
          .message = std::move(message),
          .cause = blamed.cause,
          .suspects = blamed.suspects};
}

}  // namespace vramledger
