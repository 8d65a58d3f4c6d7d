#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/data/event.hpp"

namespace vramledger {

struct open_range {
  range_position position;
  std::uint64_t domain = 0;
  std::uint64_t id = 0;  // of a started range; 0 for a pushed one
  bool is_step = false;
  bool is_in_step = false;        // or is one
  bool has_exact_path = true;     // the range table holds its path as the program gave it
  bool repeats_previous = false;  // it overlaps a started range of its name, and stands beside that
  std::optional<std::string> given_name;  // where the table's row does not hold it
};

// What the watcher keeps for each thread of the program.
struct watched_thread : std::enable_shared_from_this<watched_thread> {
  std::vector<open_range> ranges;  // outermost first
  std::int64_t forgotten_pushes = 0;
  range_id phase = root_range;  // the range that `ranges` lie in: see `range_stacks::begin_phase`
  std::optional<std::uint8_t> number;  // none until it allocates: see `events::acquire`
  device_id device = 0;
  pool_id growing_pool = 0;       // for which it now asks the driver
  std::optional<bool> is_worker;  // of `worker_threads`; none until that is asked
};

}  // namespace vramledger
