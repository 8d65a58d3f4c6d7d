#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "ledger/clock_state.hpp"

namespace vramledger {

struct step_plan {
  std::optional<std::int64_t> steps;   // known ahead for a script
  std::optional<std::int64_t> warmup;  // a quarter of the steps unless given
};

// Which turns of a loop end a bucket. They depend on its count alone, and so are the same in every
// run of that count. When the count doubles, every other cut stays.
struct cut_schedule {
  static constexpr std::int64_t most_of_the_steps = 112;
  static constexpr std::int64_t most_of_marked_steps = 128;
  static constexpr std::int64_t most_of_the_warmup = 16;
  static constexpr std::int64_t most_of_a_planned_part = 32;

  // The schedule of the loop that is the step, when it has run `count` times.
  static cut_schedule of_steps(const clock_state& clock, kernel_id row, std::int64_t count) {
    if (row != clock_state::marked_steps) return {count, most_of_the_steps};
    if (clock.planned_steps == 0)
      return {count, most_of_marked_steps, std::max<std::int64_t>(clock.given_warmup, 0)};
    const std::int64_t warmup =
        clock.given_warmup < 0 ? clock.planned_steps / 4 : clock.given_warmup;
    const std::int64_t window = std::max<std::int64_t>(clock.planned_steps - warmup, 0) / 3;
    return {clock.planned_steps, most_of_marked_steps, clock.planned_steps - 3 * window, true};
  }

  // After the warm-up, every so many turns end a bucket. A plan's cuts meet its windows exactly.
  [[nodiscard]] std::int64_t stride() const {
    return is_planned ? 1 : stride_for(turns - warmup, most_cuts);
  }

  [[nodiscard]] std::int64_t next_after(std::int64_t turn) const {
    if (is_planned) return next_planned_after(turn);
    if (turn >= warmup) return warmup + round_up(turn + 1 - warmup, stride());
    const std::int64_t in_warmup = stride_for(std::min(turns, warmup), most_of_the_warmup);
    return std::min(warmup, round_up(turn + 1, in_warmup));
  }

  std::int64_t turns = 0;
  std::int64_t most_cuts = 1;
  std::int64_t warmup = 0;
  bool is_planned = false;

 private:
  static std::int64_t stride_for(std::int64_t count, std::int64_t cuts) {
    std::int64_t stride = 1;
    while (count > stride * cuts) stride *= 2;
    return stride;
  }

  // The warm-up and each of the three windows are cut into even pieces.
  [[nodiscard]] std::int64_t next_planned_after(std::int64_t turn) const {
    if (turn >= turns) return INT64_MAX;
    const std::int64_t length = turn < warmup ? warmup : (turns - warmup) / 3;
    const std::int64_t start = turn < warmup ? 0 : turn - (turn - warmup) % length;
    const std::int64_t pieces = std::min(length, most_of_a_planned_part);
    std::int64_t piece = 1;
    while (start + length * piece / pieces <= turn) ++piece;
    return start + length * piece / pieces;
  }
};

}  // namespace vramledger
