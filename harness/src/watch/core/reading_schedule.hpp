#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <vector>

#include "common/data/event.hpp"

namespace vramledger {

// A driver reading costs more than a small launch, so this says when one is worth it. Early
// readings fall at the same points in every run; later ones take a thousandth of the time.
class reading_schedule {
 public:
  bool at_range_edge(range_id range, std::int64_t visits) {
    const bool is_new = visits > 0 && visits <= first_visits;
    return is_new || (range < is_followed_.size() && is_followed_[range] != 0) || time_allows();
  }

  bool at_call() { return ++calls_ <= first_calls || time_allows(); }

  // The gaps grow with the run, so that each growth window holds readings. The stream-ordered
  // pool's pages cannot be worked out from its blocks, so a change of its live bytes gets a reading
  // too.
  bool at_step_end(std::int64_t step, std::int64_t mem_pool_bytes) {
    const bool has_changed =
        mem_pool_bytes != last_mem_pool_bytes_ && ++mem_pool_readings_ <= most_mem_pool_readings;
    last_mem_pool_bytes_ = mem_pool_bytes;
    return is_next_in_series(step, next_step_) || has_changed;
  }

  // The same for unmarked loops. Each later loop starts the series anew.
  bool at_launch(int later_loops) {
    if (later_loops != later_loops_ && later_loops <= most_later_loops)
      launches_ = next_launch_ = 0;
    later_loops_ = later_loops;
    return is_next_in_series(launches_++, next_launch_);
  }

  // A range in which the driver's own part grew is read at each visit for as long as that goes on.
  // Otherwise its growth would be seen only at a step's end, and be blamed on the whole step.
  void note_reading_at_end_of(range_id range, bool drivers_part_grew) {
    if (range >= is_followed_.size()) is_followed_.resize(range + 1);
    is_followed_[range] = drivers_part_grew && ++visits_followed_ <= most_visits_followed ? 1 : 0;
  }

  template <class Read>
  void take(Read read) {
    const std::int64_t start = nanoseconds(CLOCK_MONOTONIC);
    read();
    const std::int64_t end = nanoseconds(CLOCK_MONOTONIC);
    next_time_ = end + std::clamp(1000 * (end - start), shortest_pause, longest_pause);
  }

 private:
  static constexpr std::int64_t first_visits = 2;
  static constexpr std::int64_t first_calls = 64;
  static constexpr std::int64_t most_mem_pool_readings = 1024;
  static constexpr std::int64_t most_visits_followed = 1024;
  static constexpr int most_later_loops = 16;
  static constexpr std::int64_t shortest_pause = 100'000'000;
  static constexpr std::int64_t longest_pause = 10'000'000'000;

  // True at 0, 1, 2 and so on to 8, and then at gaps of an eighth: 10, 12, 14, 16, 19.
  static bool is_next_in_series(std::int64_t count, std::int64_t& next) {
    if (count < next) return false;
    next = count + 1 + count / 8;
    return true;
  }

  static std::int64_t nanoseconds(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
  }

  // Even the coarse clock is too slow to read at each call.
  bool time_allows() {
    return ++chances_ % 7 == 0 && nanoseconds(CLOCK_MONOTONIC_COARSE) >= next_time_;
  }

  std::int64_t calls_ = 0;
  std::uint32_t chances_ = 0;
  std::int64_t next_step_ = 0;
  std::int64_t launches_ = 0;
  std::int64_t next_launch_ = 0;
  int later_loops_ = 0;
  std::int64_t last_mem_pool_bytes_ = 0;
  std::int64_t mem_pool_readings_ = 0;
  std::int64_t next_time_ = 0;
  std::vector<std::uint8_t> is_followed_;  // by range
  std::int64_t visits_followed_ = 0;
};

}  // namespace vramledger
