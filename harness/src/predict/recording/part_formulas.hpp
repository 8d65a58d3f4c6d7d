#pragma once

#include <functional>

#include "predict/recording/code_parts.hpp"
#include "predict/recording/formula_chooser.hpp"
#include "predict/recording/run_set.hpp"

namespace vramledger {

// How to treat a run in which a part of the code never did anything. A loop's count can be 0 at
// such a size. Otherwise the part needs a condition on the params.
enum class empty_runs : std::uint8_t { are_left_out, count_as_zero };

// Finds expressions for when a part of the code does something, and for how much. They may use the
// params, and the variables of the loops around the part.
class part_formulas {
 public:
  // The amount in the execution with this index, which has events.
  using amount_reader = std::function<std::int64_t(std::size_t)>;

  part_formulas(const run_set& all, formula_chooser& formulas) : all_(all), formulas_(formulas) {}

  // Returns the new loop's variable: `name`, or else the first free one of "i", "j" and so on.
  std::string enter_loop(const std::string& name = "");
  void leave_loop() { counters_.pop_back(); }

  // Empty if the part always does something, and also if no condition fits.
  std::string condition_for(const execution_list& part,
                            empty_runs empties = empty_runs::are_left_out);
  std::optional<std::string> exact_amount(const execution_list& part, const amount_reader& amount,
                                          empty_runs empties = empty_runs::are_left_out);
  size_formula best_amount(const execution_list& part, const amount_reader& amount);

  [[nodiscard]] std::int64_t steps_needed() const { return steps_needed_; }

 private:
  struct amount_samples {
    series highest;              // the highest value at each point
    bool is_unambiguous = true;  // all the values at a point are equal
  };

  [[nodiscard]] amount_samples gather(const execution_list& part, const amount_reader& amount,
                                      std::optional<std::size_t> loop) const;
  [[nodiscard]] bool is_last_step(const execution& each) const;
  std::string iteration_condition_for(const execution_list& part, std::size_t loop);

  const run_set& all_;
  formula_chooser& formulas_;
  std::vector<std::string> counters_;
  std::int64_t steps_needed_ = 0;
};

}  // namespace vramledger
