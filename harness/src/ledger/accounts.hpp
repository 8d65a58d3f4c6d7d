#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

using device_id = std::uint8_t;

// Where blocks come from.
struct site_key {
  device_id device = 0;
  range_id range = root_range;
  gauge measure = gauge::allocated;
  block_role role = block_role::array;
  std::string_view name;
  std::string_view place;
  std::uint64_t call_stack = 0;  // a hash that tells unnamed sites apart
  bool suppressed = false;
};

// Keeps levels, peaks and the history over steps. A change to a site reaches its range, the ranges
// above it and the gauge.
class accounts {
 public:
  accounts(ledger_state& state, const step_plan& plan);

  [[gnu::noinline]] device_id add_device();
  [[gnu::noinline]] account_id site(const site_key& key);

  // `reclaimed` marks a fall that still counts as left.
  void add(account_id first, std::int64_t change, bool reclaimed = false);

  void take_setup();
  void begin_step();
  void end_step();

 private:
  account_id open(account_kind kind, device_id device, gauge measure, range_id range,
                  account_id parent);
  account_id range_account(device_id device, gauge measure, range_id range);
  void move(account_id id, std::int64_t change, bool reclaimed);
  void make_room();

  ledger_state& state_;
  std::unordered_map<std::uint64_t, account_id> sites_;
  std::unordered_map<std::uint64_t, account_id> ranges_;
  std::vector<account_id> changed_;
};

}  // namespace vramledger
