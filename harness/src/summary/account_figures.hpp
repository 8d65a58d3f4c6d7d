#pragma once

#include "summary/step_history.hpp"

namespace vramledger {

// Turns accounts into figures, by the run's steps.
class account_reader {
 public:
  account_reader(const ledger_state& state, step_history history)
      : state_(state), history_(std::move(history)) {}

  [[nodiscard]] figures figures_of(const account& source) const;
  [[nodiscard]] block_group group_of(const account& site, const std::string& range) const;
  // The highest level in the steps after the warm-up.
  [[nodiscard]] figure step_peak_of(const bucket_levels& highs) const;
  // Whether it had more blocks than ever in the last two windows.
  [[nodiscard]] bool piles_up(const account& site) const;
  // Whether its level goes down now and then in the windows, as a leak's never does.
  [[nodiscard]] bool wavers(const account& site) const;
  [[nodiscard]] std::vector<timeline_point> timeline_of(const device_state& device,
                                                        gauge measure) const;

 private:
  const ledger_state& state_;
  step_history history_;
};

}  // namespace vramledger
