#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/data/sizing.hpp"

// Says how the formulas of a case, and the size that fits, differ between two versions of it.

namespace vramledger {

// An array that is new, gone, or has another formula.
struct formula_change {
  std::optional<array_formula> before;
  std::optional<array_formula> after;
  std::optional<double> bytes;  // by how much, at `size_changes::compared_at`
  std::string rise_in_degree;   // "the degree in n rises from 2 to 3", or empty
};

struct size_changes {
  [[nodiscard]] bool empty() const { return headline.empty() && formulas.empty(); }

  std::string headline;  // how the largest size that fits changed; empty if it did not
  bool has_fallen = false;
  std::string compared_at;               // "n = 20,328"
  std::vector<formula_change> formulas;  // rises in degree first, and then the largest
};

size_changes size_changes_between(const std::optional<sizing>& before,
                                  const std::optional<sizing>& after);

// "the largest n that fits an 80 GB card is 20,328".
std::string describe_fit(const sizing& sizes);

// The headline after the case's name, and an indented line for each formula.
std::vector<std::string> lines_of(const size_changes& changes, const std::string& case_name);
std::string describe(const formula_change& change, const std::string& compared_at);

}  // namespace vramledger
