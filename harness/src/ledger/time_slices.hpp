#pragma once

#include "ledger/block_table.hpp"
#include "ledger/regrowth_finder.hpp"
#include "ledger/tensor_groups.hpp"

namespace vramledger {

// Keeps a `slice_state` from the program's live blocks on its devices. A pool's chunks are not
// among those, since the blocks inside them are.
class time_slices {
 public:
  time_slices(ledger_state& state, table_storage& storage, bool follows_pools);

  void add_device();

  // Call this before the clock counts the allocation.
  void add(block& taken, const events::acquire& reported);
  void remove(const block& gone);
  // These two also rewrite the slices since the block was allocated: it proved to be a pool's
  // chunk, or has got a label and with that another site.
  void withdraw(block& chunk);
  void move_to_site(const block& moved, account_id site);

  void count_launch();
  void count_step_edge(events::step edge);
  void set_role(block& live, const events::tensor& found);
  void note(const events::module_name& named) { groups_.name(named); }
  void note(const events::kernel_stack& needed);

  // Rises whenever a level climbs above its peak.
  [[nodiscard]] std::uint64_t climbs() const { return climbs_; }
  // Whether a module with no name has allocated since this was last asked.
  bool take_unnamed_module() { return groups_.take_unnamed_module(); }

 private:
  [[nodiscard]] std::int64_t now() const { return state_.clock.calls() + kept_.uncounted_calls; }
  [[nodiscard]] bool is_the_programs(const account& site, const events::acquire& reported) const;
  void change_level(account_id site, std::int64_t change);
  static void note_high(device_slices& device);
  void catch_up(device_id id);
  void cut(device_id id);
  void join_pairs(device_id id);
  void change_since_birth(const block& which, account_id site, std::int64_t change);

  ledger_state& state_;
  slice_state& kept_ = state_.sliced;
  table_storage& storage_;
  bool follows_pools_;
  tensor_groups groups_{kept_, storage_};
  std::vector<regrowth_finder> regrowths_;  // by device
  launch_count launches_;
  std::uint64_t climbs_ = 0;
};

}  // namespace vramledger
