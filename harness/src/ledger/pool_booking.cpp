// The part of `ledger` that books pools: their blocks, their memory, and what is set aside.

#include "ledger/ledger.hpp"

namespace vramledger {

// False if it makes no block.
[[gnu::noinline]] bool ledger::book_among_pools(const events::acquire& taken) {
  device_id device = taken.device.value_or(0);
  if (taken.measure == gauge::pooled && taken.bytes > 0 && !find_pools_memory(taken, device))
    return false;
  block* kept = keep(taken, device);
  if (kept == nullptr) return false;
  tie_to_pools(*kept, taken, device);
  count_in_pools(*kept, 1);
  enter(*kept);
  follow_drivers_pool(device);
  return true;
}

// It also tells the block's device. False if the block does not count.
bool ledger::find_pools_memory(const events::acquire& taken, device_id& device) {
  const pool_memory found = pools_.how_memory_is_found(taken.key.pool);
  if (found == pool_memory::announced) return true;
  const std::vector<block*>& memory = live_.memory_under(taken.key, taken.bytes);
  if (memory.empty()) return found != pool_memory::only_by_address;
  device = state_.accounts[memory.front()->site].device;
  for (block* each : memory) give_to_pool(*each, taken.key.pool, true);
  return true;
}

// `from_the_start` says that it was never the program's own, so its peaks were the pool's too.
void ledger::give_to_pool(block& memory, pool_id pool, bool from_the_start) {
  const account& site = state_.accounts[memory.site];
  if (memory.held_by != 0 || memory.is_set_aside || !counts_bytes(site.measure)) return;
  memory.concerns_pools = true;
  memory.held_by = pools_.place_of(pool, site.device);
  pools_.add_held(memory.held_by, memory.bytes);
  if (site.suppressed != 0) return;

  site_key pools_site = sites_.key_of(memory.site);
  pools_site.role = block_role::pool;
  pools_site.name = pools_.name_at(memory.held_by);
  if (site.measure == gauge::pooled) return give_to_inner_pool(memory, pools_site);

  memory.is_set_aside = true;
  const std::int64_t in_measured = footprints_[site.device].set_aside(memory);
  for (const auto& [measure, bytes] :
       {std::pair(site.measure, memory.bytes), {gauge::measured, in_measured}}) {
    if (from_the_start) {
      accounts_.set_aside_since_acquired(site.device, measure, bytes);
    } else {
      accounts_.set_aside(site.device, measure, bytes);
      accounts_.follow(site.device, measure);
    }
  }
  move_to_site(memory, sites_.account_of(pools_site), from_the_start);
}

void ledger::give_to_inner_pool(block& memory, const site_key& pools_site) {
  accounts_.uncount_since_acquired(memory.site, memory.bytes);
  uncount_block_at(state_.accounts[memory.site]);
  memory.site = sites_.account_of(pools_site);
  count_block_at(memory.site, memory.bytes);
  accounts_.add(memory.site, memory.bytes);
}

void ledger::tie_to_pools(block& taken, const events::acquire& told, device_id device) {
  taken.concerns_pools = true;
  if (told.measure == gauge::pooled) taken.handed_out_by = pools_.place_of(told.key.pool, device);
  if (told.role == block_role::pool) taken.held_by = pools_.place_of(told.taken_by, device);
  if (told.role != block_role::pool && told.taken_by != 0) {
    taken.handed_out_by = pools_.place_of(told.taken_by, device);
    footprints_[device].lend_pool_to(taken.handed_out_by);
  }
  taken.is_set_aside = is_set_aside(told.role) && !told.origin.position.suppressed;
}

[[gnu::noinline]] void ledger::count_in_pools(const block& which, int sign) {
  if (which.handed_out_by != 0) pools_.add_live(which.handed_out_by, sign * which.bytes);
  if (which.held_by != 0) pools_.add_held(which.held_by, sign * which.bytes);
  if (!which.is_set_aside) return;
  const account& site = state_.accounts[which.site];
  accounts_.set_aside(site.device, site.measure, sign * which.bytes);
}

[[gnu::noinline]] void ledger::follow_drivers_pool(device_id device) {
  const footprint& driver = footprints_[device];
  if (driver.pools_user() != 0) pools_.set_held(driver.pools_user(), driver.pool_held());
}

void ledger::book(const events::retire& retired) {
  block* found = live_.find(retired.key);
  if (found == nullptr) return;
  give_to_pool(*found, retired.pool, false);
  if (found->held_by != 0) pools_.count_as_reporting(found->held_by);
}

void ledger::book(const events::refusal& refused) {
  state_.refused = {1, refused.device.value_or(0), refused.origin.stack, refused.bytes};
  pools_.note_refusal();
}

}  // namespace vramledger
