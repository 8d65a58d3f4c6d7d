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

// Which iterations of a loop end a bucket. That depends only on the loop's count, so two runs of
// equal length have the same cuts. When the count doubles, every other cut stays: with at most 112
// cuts, 100 iterations are cut after each one, and 200 after every second one.
struct cut_schedule {
  static constexpr std::int64_t most_step_cuts = 112;
  static constexpr std::int64_t most_marked_step_cuts = 128;
  static constexpr std::int64_t most_warmup_cuts = 16;
  static constexpr std::int64_t most_cuts_in_planned_part = 32;

  // The schedule of the loop that is the step, when it has run `count` times.
  static cut_schedule of_steps(const clock_state& clock, kernel_id row, std::int64_t count) {
    if (row != clock_state::marked_steps) return {.iterations = count, .most_cuts = most_step_cuts};
    if (clock.planned_steps == 0)
      return {.iterations = count,
              .most_cuts = most_marked_step_cuts,
              .warmup = std::max<std::int64_t>(clock.given_warmup, 0)};
    const std::int64_t warmup =
        clock.given_warmup < 0 ? clock.planned_steps / 4 : clock.given_warmup;
    const std::int64_t window = std::max<std::int64_t>(clock.planned_steps - warmup, 0) / 3;
    return {.iterations = clock.planned_steps,
            .most_cuts = most_marked_step_cuts,
            .warmup = clock.planned_steps - 3 * window,
            .is_planned = true};
  }

  // The number of iterations in a bucket after the warm-up.
  [[nodiscard]] std::int64_t stride() const {
    return is_planned ? 1 : stride_for(iterations - warmup, most_cuts);
  }

  // The first iteration after this one that ends a bucket.
  [[nodiscard]] std::int64_t next_after(std::int64_t iteration) const {
    if (is_planned) return next_planned_after(iteration);
    if (iteration >= warmup) return warmup + round_up(iteration + 1 - warmup, stride());
    const std::int64_t in_warmup = stride_for(std::min(iterations, warmup), most_warmup_cuts);
    return std::min(warmup, round_up(iteration + 1, in_warmup));
  }

  std::int64_t iterations = 0;
  std::int64_t most_cuts = 1;
  std::int64_t warmup = 0;
  bool is_planned = false;  // the count was known ahead, so the cuts can meet the windows exactly

 private:
  static std::int64_t stride_for(std::int64_t count, std::int64_t cuts) {
    std::int64_t stride = 1;
    while (count > stride * cuts) stride *= 2;
    return stride;
  }

  // The warm-up and each of the three windows are cut into even pieces.
  [[nodiscard]] std::int64_t next_planned_after(std::int64_t iteration) const {
    if (iteration >= iterations) return INT64_MAX;
    const std::int64_t length = iteration < warmup ? warmup : (iterations - warmup) / 3;
    const std::int64_t start = iteration < warmup ? 0 : iteration - (iteration - warmup) % length;
    const std::int64_t pieces = std::min(length, most_cuts_in_planned_part);
    std::int64_t piece = 1;
    while (start + length * piece / pieces <= iteration) ++piece;
    return start + length * piece / pieces;
  }
};

}  // namespace vramledger
