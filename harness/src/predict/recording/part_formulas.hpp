#pragma once

#include <functional>

#include "predict/recording/code_parts.hpp"
#include "predict/recording/formula_chooser.hpp"
#include "predict/recording/run_set.hpp"

namespace vramledger {

// Says, as expressions, when a part of the code does something and how much. It may use the params
// and the variables of the loops around the part.
class passage_rules {
 public:
  // Of the passage with this index, which is not empty.
  using measure = std::function<std::int64_t(std::size_t)>;

  passage_rules(const run_set& all, formula_chooser& formulas) : all_(all), formulas_(formulas) {}

  // Returns the variable of the new loop. Only the steps have a name of their own.
  std::string enter_loop(const std::string& name = "");
  void leave_loop() { counters_.pop_back(); }

  // Empty if the part always does something, and also if there is no telling when.
  std::string condition_for(const passages& part, bool regards_sizes = true);
  std::optional<std::string> exact_amount(const passages& part, const measure& amount,
                                          bool counts_idle_runs = false);
  size_formula best_amount(const passages& part, const measure& amount);

  [[nodiscard]] std::int64_t steps_to_show() const { return steps_to_show_; }

 private:
  struct gathered {
    series highest;         // at each point
    bool is_steady = true;  // all the values at a point are equal
  };

  [[nodiscard]] gathered gather(const passages& part, const measure& amount,
                                std::optional<std::size_t> loop) const;
  [[nodiscard]] bool is_last_step(const passage& each) const;
  std::string turn_condition_for(const passages& part, std::size_t loop);

  const run_set& all_;
  formula_chooser& formulas_;
  std::vector<std::string> counters_;
  std::int64_t steps_to_show_ = 0;
};

}  // namespace vramledger
