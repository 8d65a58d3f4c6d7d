#pragma once

#include <array>
#include <cstdint>

#include "common/base/tensor_role.hpp"
#include "common/data/event.hpp"
#include "common/data/process_facts.hpp"
#include "ledger/catalog/table.hpp"

// The part of a ledger that explains a run, and that no verdict depends on. The run is cut into
// slices of equal time, and each site's level is kept for the highest moment of each slice. It is
// plain data, and empty when zeroed.

namespace vramledger {

using account_id = std::uint32_t;

inline constexpr std::uint32_t most_slices = 128;

// The latest allocation before some moment.
struct allocation_moment {
  std::int64_t time;         // in calls. A block existed then if its `born` is no later.
  std::int64_t steps_begun;  // these two count marked steps
  std::int64_t steps_ended;
  std::int64_t framework_steps;
  account_id site;
};

struct time_slice {
  std::int64_t high;
  allocation_moment reached;
};

// A site that has allocated a block and then freed the block that it replaces.
struct regrowth {
  account_id site;
  account_id old_site;
  std::int64_t level;  // the device's highest, with both blocks live
  std::int64_t old_bytes;
  std::int64_t new_bytes;
};

struct device_slices {
  [[nodiscard]] std::int64_t width() const { return std::int64_t{1} << doublings; }

  // A level counts as a high only when it is about to fall, since its latest block may yet prove to
  // be a pool's chunk. So the present level may be above `peak`, and above the open slice's high.
  std::int64_t level;
  std::int64_t peak;
  std::int64_t peak_time;
  // These count the new highs and peaks. A row saves its level at its first change after each.
  std::uint64_t highs_set;
  std::uint64_t peaks_set;
  allocation_moment latest;
  std::uint32_t current;   // the open slice
  std::uint8_t doublings;  // of a slice's width

  // The peak if each of `regrowths` had freed first, without and for the latest frees.
  std::int64_t peak_if_freed_first;
  std::int64_t latest_if_freed_first;
  fixed_table<regrowth, 32> regrowths;

  // The largest stack that a kernel has needed for each thread, and what the driver took for it.
  std::int64_t stack_of_a_thread;
  std::int64_t stack_of_all_threads;
  fixed_text<512> stack_kernel;  // empty if the program has set the limit itself

  std::array<std::int64_t, tensor_role_count> role_levels;
  std::array<std::int64_t, tensor_role_count> role_peaks;
  std::array<time_slice, most_slices> slices;
};

// A site in the open slice. It is part of the site's account, which each change has to fetch
// anyway.
struct open_levels {
  [[nodiscard]] std::int64_t at_high(const device_slices& device) const {
    return highs_seen == device.highs_set ? saved_at_high : level;
  }

  std::int64_t level;
  std::int64_t saved_at_high;
  std::uint64_t highs_seen;
  std::uint32_t row;  // in `slice_state::sites`; 0 if the site has had no block that counts
};

// A site in the closed slices.
struct site_levels {
  account_id site;
  device_id device;
  std::array<std::int64_t, most_slices> at_high;
};

// Those of a site's blocks that have one role, and belong to one of a model's modules.
struct tensor_group {
  account_id site;
  device_id device;
  tensor_role role;
  std::uint64_t module;  // the address of its Python object, or 0
  std::int64_t level;
  std::int64_t blocks_made;
  std::int64_t at_peak;
  std::uint64_t peaks_seen;
};

struct named_module {
  std::uint64_t address;
  text_id name;
};

// What keeps a site's pile of blocks alive: see `events::keeper`.
struct site_keeper {
  account_id site;
  fixed_text<400> path;  // empty if it is not known
  std::int64_t piled_blocks;
  std::int64_t view_bytes;
  std::int64_t viewed_bytes;
  std::int64_t bytes_in_use;
  keeping how;
  std::uint8_t is_before_training;  // the pile last rose before an optimizer's second step
};

struct slice_state {
  // A script's clock counts only its steps. These are its launches and allocations.
  std::int64_t uncounted_calls;
  std::int64_t steps_begun;
  std::int64_t steps_begin;  // these two are times, for marked steps
  std::int64_t steps_end;
  fixed_table<device_slices, limits::devices> devices;
  fixed_table<site_keeper, limits::keepers> keepers;
  fixed_table<site_levels, limits::accounts + 1> sites;     // row 0 stands for none
  fixed_table<tensor_group, limits::tensor_groups> groups;  // here too
  fixed_table<named_module, limits::tensor_groups> modules;
  text_table module_names;
};

}  // namespace vramledger
