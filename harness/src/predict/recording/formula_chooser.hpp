#pragma once

#include <map>
#include <set>

#include "predict/recording/size_plan.hpp"

namespace vramledger {

struct size_formula {
  std::string text;
  double error = 0;  // as in `array_formula`
};

// Picks the formulas of a draft, and collects the runs that would confirm them. While more runs may
// follow, an unconfirmed formula counts as exact. After that it is approximate.
class formula_chooser {
 public:
  // In several params the search for rounded formulas takes long, and finds few among the sums of a
  // framework's tensors.
  enum class search { all_formulas, polynomials };

  explicit formula_chooser(const size_plan& plan) : plan_(plan) {}

  void begin_draft(search depth, bool more_runs_may_follow);

  std::optional<std::string> exact(const series& seen);
  // An exact formula if there is one, and otherwise an upper bound.
  size_formula best(const series& seen);
  // The same for a sum of a pool's blocks, which has a formula even if the pool has rounded each.
  size_formula best_for_pooled(const series& seen);
  // The sizes at which something happens. Each sample is 1 or 0. Empty if no condition fits.
  std::string condition(const series& happened);

  // The sizes at which more runs would confirm the formulas of this draft.
  [[nodiscard]] const std::set<param_values>& wanted_sizes() const { return wanted_; }

 private:
  struct choice {
    std::string text;  // empty if no formula gives the samples
    bool is_exact = false;
  };

  std::vector<std::string> formulas_for(const series& seen);
  choice choose(const series& seen);
  const choice& choice_for(const series& seen);

  const size_plan& plan_;
  search depth_ = search::all_formulas;
  bool more_runs_may_follow_ = true;
  std::map<series, std::vector<std::string>> searched_;  // of all drafts
  std::map<series, choice> chosen_;
  std::map<series, size_formula> estimated_;
  std::set<param_values> wanted_;
};

}  // namespace vramledger
