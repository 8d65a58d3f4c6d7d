#pragma once

#include <map>
#include <string>
#include <vector>

#include "gate/finding.hpp"
#include "gate/numbered_ranges.hpp"

namespace vramledger {

inline constexpr std::size_t most_suspects = 5;

// A range whose own blocks account for a rise.
struct culprit {
  std::string range;
  double value = 0;
  double before = 0;
  cause_id cause;
  std::vector<suspect> suspects;
};

// Finds the ranges and owners behind a finding by comparing what each holds with the baseline.
class culprit_finder {
 public:
  explicit culprit_finder(std::vector<owner> owners);
  culprit_finder(const culprit_finder&) = delete;
  culprit_finder& operator=(const culprit_finder&) = delete;
  // With no baseline. It points into `now`.
  explicit culprit_finder(const measurement& now) : culprit_finder(pair_owners(now, nullptr)) {}

  [[nodiscard]] const std::vector<owner>& owners() const { return owners_; }

  // The ranges at or below `within` in which `which` rose, the largest rise first. An owner whose
  // rise is no more than `noise` is no suspect.
  [[nodiscard]] std::vector<culprit> risen(gauge measure, number which,
                                           const std::string& within = "", double noise = 0) const;
  // The first of those, or failing that whatever holds the most.
  [[nodiscard]] culprit likeliest(gauge measure, number which, const std::string& within = "",
                                  double noise = 0) const;
  // The same for the peak of the steps, which no block of the set-up alone is part of.
  [[nodiscard]] culprit likeliest_in_steps(gauge measure, double noise) const;
  // The blocks that may explain a `gap` between taken and counted, which is `rise` past its limit.
  [[nodiscard]] culprit of_drift(gauge measure, number which, double gap, double rise) const;

 private:
  using reader = double (*)(const holdings&, number);

  [[nodiscard]] std::vector<culprit> compare(gauge measure, number which, const std::string& within,
                                             reader value_of, double noise) const;
  [[nodiscard]] std::vector<culprit> risen_over_the_steps(gauge measure) const;
  [[nodiscard]] culprit largest(gauge measure, number which, const std::string& within) const;
  [[nodiscard]] cause_id cause_behind(const owner& changed, number which) const;

  std::vector<owner> owners_;
  bool has_baseline_;
  std::vector<numbered_owner> numbered_;
  std::map<const owner*, cause_id> shared_causes_;  // of the members of those
};

// "40 blocks live, 1.25 MiB": what a line holds that bears on a figure.
std::string holdings_of(const block_group& group, number which);

// Names an owner whose figure has changed. It gives no line that it is not sure of.
suspect suspect_for(const owner& changed, number which);

}  // namespace vramledger
