#pragma once

#include "measure/summary/step_timeline.hpp"

namespace vramledger {

struct level_bounds {
  double lowest = 0;
  double highest = 0;
};

// Turns accounts into figures, taking the iterations of one loop as the steps.
class account_reader {
 public:
  account_reader(const ledger_state& state, step_timeline timeline)
      : state_(state), timeline_(std::move(timeline)) {}

  [[nodiscard]] figures figures_of(const account& source) const;
  [[nodiscard]] block_group group_of(const account& site, const std::string& range) const;
  // The least and the most that an account held between steps after the warm-up.
  [[nodiscard]] level_bounds range_of_lows(const account& source) const;
  // The highest level in the steps after the warm-up.
  [[nodiscard]] figure step_peak_of(const bucket_levels& highs) const;
  [[nodiscard]] std::vector<timeline_point> timeline_of(const device_state& device,
                                                        gauge measure) const;
  [[nodiscard]] const step_timeline& timeline() const { return timeline_; }
  [[nodiscard]] const clock_state& clock() const { return state_.clock; }

 private:
  // One for each of the timeline's points.
  [[nodiscard]] std::vector<std::int64_t> lows_of(const account& source) const;
  [[nodiscard]] std::vector<std::int64_t> highs_of(const bucket_levels& highs) const;

  const ledger_state& state_;
  step_timeline timeline_;
};

}  // namespace vramledger
