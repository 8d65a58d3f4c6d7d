#pragma once

#include <set>
#include <unordered_map>

#include "ledger/private_ledger.hpp"

namespace vramledger {

// A second ledger, of what the process allocates from now on, on all cards together. It has steps
// of its own and no readings. For tests and benchmarks.
//
// To a scope, a block from a framework's pool is plain device memory, and the pool's own chunks
// do not count: whether the pool must grow depends on what ran before.
class scope_sink final : public event_sink {
 public:
  // `process` is the ledger that gets each event before this does.
  scope_sink(const range_table& process_ranges, const ledger& process, bool skips_first_uses)
      : process_ranges_(process_ranges), process_(process), skips_first_uses_(skips_first_uses) {}

  void take(const event& what) override;
  void end_step() { own_.sink.book(events::step::ends); }
  // While it is paused, new blocks are not the scope's.
  void pause(bool begins) { is_paused_ = begins; }
  // Takes the block at this address out of the scope, if it is in it.
  void forget(std::uint64_t address);
  std::int64_t size_of(std::uint64_t address);

  [[nodiscard]] const ledger_state& figures() const { return *own_.state; }
  [[nodiscard]] const range_table& ranges() const { return *own_.range_rows; }
  [[nodiscard]] std::int64_t allocations() const { return allocations_; }
  [[nodiscard]] std::int64_t live_bytes() const;
  // What the process needs besides the scope's blocks: its contexts, and its other live blocks.
  [[nodiscard]] std::int64_t held_beside() const;

 private:
  void take_block(events::acquire taken);
  // Those that a block at this address may have.
  [[nodiscard]] std::vector<block_key> keys_at(std::uint64_t address) const;
  range_id own_range(range_id of_process);
  [[nodiscard]] std::int64_t live_in_process() const;

  const range_table& process_ranges_;
  const ledger& process_;
  bool skips_first_uses_;
  bool is_paused_ = false;
  std::int64_t live_at_start_ = live_in_process();
  private_ledger own_;
  std::unordered_map<range_id, range_id> own_ranges_{{root_range, root_range}};
  std::set<pool_id> pools_;
  std::int64_t allocations_ = 0;
};

}  // namespace vramledger
