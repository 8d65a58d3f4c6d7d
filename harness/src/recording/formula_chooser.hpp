#pragma once

#include <map>

#include "data/recipe.hpp"
#include "formulas/series.hpp"

namespace vramledger {

struct size_formula {
  std::string text;
  double error = 0;  // as in `array_formula`
};

// Picks the formulas of one draft, and remembers which of them the runs have left open.
class formula_chooser {
 public:
  // In several params the search for rounded formulas takes long, and finds few among the sums of a
  // framework's tensors.
  enum class search { all_formulas, polynomials };

  explicit formula_chooser(search depth) : depth_(depth) {}

  std::optional<std::string> exact(const series& seen);
  // Exact if it can be, and else a bound.
  size_formula best(const series& seen);

  // The one of `sizes` at which the chosen formulas differ most from others that fit as well. None
  // if they all agree at each.
  [[nodiscard]] std::optional<param_values> deciding_size(
      const std::vector<param_values>& sizes) const;

 private:
  search depth_;
  std::map<series, std::vector<std::string>> exact_;  // the chosen one first
  std::map<series, size_formula> estimated_;
};

}  // namespace vramledger
