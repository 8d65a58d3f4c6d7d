#pragma once

#include <span>
#include <string>
#include <vector>

#include "gate/blame/finding.hpp"
#include "gate/blame/owners.hpp"

namespace vramledger {

inline constexpr std::size_t most_suspects = 5;

// A range whose own blocks account for a rise.
struct culprit {
  std::string range;
  double value = 0;
  double before = 0;
  cause_id cause;
  std::vector<suspect> suspects;
  double block_bytes = 0;  // of the first suspect
};

// Finds the ranges and owners behind a finding by comparing what each holds with the baseline.
class culprit_finder {
 public:
  explicit culprit_finder(const std::vector<owner>& owners);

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
  // By how much an owner has risen beyond its leeway.
  using reader = double (*)(const owner&, number);

  [[nodiscard]] std::vector<culprit> compare(std::span<const owner* const> owners, number which,
                                             reader rise_of, double noise) const;
  [[nodiscard]] culprit largest(gauge measure, number which, const std::string& within) const;

  const std::vector<owner>& owners_;
  bool has_baseline_;
};

// "40 blocks live, 1.25 MiB": what a line holds that bears on a figure.
std::string holdings_of(const block_group& group, number which);

// Names an owner whose figure has changed. It gives no line that it is not sure of.
suspect suspect_for(const owner& changed, number which);

// "PyTorch's pool".
std::string pool_title(const owner& memory);
// The lines at which a pool or a cache took more than it did. `then` may be null.
culprit culprit_of_pool(const owner& memory, const measurement& now, const measurement* then);

// The debt of an exact gauge that a rise of `measured` follows from. Null if there is none.
const debt_entry* debt_behind(const culprit& effect, std::span<const debt_entry> debts);

inline finding finding_for(check raised, gauge measure, const culprit& at_fault, double value,
                           double limit, std::string message) {
  return {raised,         measure, at_fault.range,   value, limit, std::move(message),
          at_fault.cause, "",      at_fault.suspects};
}

}  // namespace vramledger
