#pragma once

#include <string>
#include <vector>

#include "gate/finding.hpp"

namespace vramledger {

// A range whose own blocks account for a rise.
struct culprit {
  std::string range;
  double value = 0;
  double before = 0;
  cause_id cause;
  std::vector<suspect> suspects;
};

// Finds the ranges and arrays behind a finding by comparing block groups with a baseline's.
class culprit_finder {
 public:
  culprit_finder(const measurement& now, const measurement* before);

  // The ranges at or below `within` in which `which` rose, the largest rise first.
  [[nodiscard]] std::vector<culprit> risen(gauge measure, number which,
                                           const std::string& within = "") const;
  // The first of those, or failing that whatever holds the most.
  [[nodiscard]] culprit likeliest(gauge measure, number which,
                                  const std::string& within = "") const;
  // The blocks that may explain a `gap` between taken and counted, which is `rise` past its limit.
  [[nodiscard]] culprit of_drift(gauge measure, number which, double gap, double rise) const;

 private:
  using reader = double (*)(const block_group&, number);

  [[nodiscard]] std::vector<culprit> compare(gauge measure, number which, const std::string& within,
                                             reader value_of, bool against_baseline) const;
  [[nodiscard]] const block_group* earlier(const block_group& group) const;
  [[nodiscard]] suspect suspect_for(const block_group& group, number which, double rise) const;

  bool has_baseline_;
  // All three are sorted by identity, so that a range's groups are found without a search of all.
  std::vector<const block_group*> by_place_;
  std::vector<block_group> groups_;
  std::vector<block_group> earlier_groups_;
};

}  // namespace vramledger
