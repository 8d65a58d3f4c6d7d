// The part of `ledger` that books pools' blocks and chunks, and sets the chunks aside.

#include "ledger/ledger.hpp"

namespace vramledger {

// False if the event is not counted.
[[gnu::noinline, gnu::flatten]] bool ledger::book_with_pools(const events::acquire& taken) {
  const bool is_block = taken.measure == gauge::pooled && taken.bytes > 0;
  const place_of_block place =
      is_block ? find_chunks(taken) : place_of_block{.device = taken.device.value_or(0)};
  block* kept = place.is_counted ? add_live_block(taken, place.device) : nullptr;
  if (kept == nullptr) return false;
  link_to_pools(*kept, taken, place.device);
  if (place.is_nested_in_own_row) kept->handed_out_by = 0;
  count_in_pools(*kept, 1);
  add_to_accounts(*kept, taken);
  update_mem_pool_user(place.device);
  return true;
}

// Marks the allocations under a pool's new block as that pool's chunks.
ledger::place_of_block ledger::find_chunks(const events::acquire& taken) {
  const pool_memory found = pools_.how_memory_is_found(taken.key.pool);
  if (found == pool_memory::announced) return {.device = taken.device.value_or(0)};
  const std::vector<block*>& memory = live_.memory_under(taken.key, taken.bytes);
  if (memory.empty())
    return {.device = taken.device.value_or(0), .is_counted = found == pool_memory::by_address};
  const block& first = *memory.front();
  const device_id device = state_.accounts[first.site].device;
  for (block* each : memory) {
    if (each->held_by == 0) mark_as_chunk(*each, taken.key.pool, since::acquisition);
  }
  return {.device = device, .is_nested_in_own_row = first.is_chunk_of_own_row};
}

std::optional<device_memory> ledger::device_memory_at(std::uint64_t address) {
  const address_index::extent* around = live_.allocation_at(address);
  const block* found = around != nullptr ? live_.find(around->block) : nullptr;
  if (found == nullptr) return std::nullopt;
  if (!is_device_allocation(state_.accounts[found->site].measure)) return std::nullopt;
  return device_memory{.key = around->block,
                       .acquired_at = found->acquired_at,
                       .context = found->context,
                       .end = around->end};
}

void ledger::withdraw(const block_key& key) {
  const block* gone = live_.remove(key, end_of_time);
  uncount_block(*gone);
  accounts_.uncount_since_acquired(gone->site, gone->bytes);
}

std::vector<block_key> ledger::blocks_between(pool_id pool, std::uint64_t first,
                                              std::uint64_t end) {
  std::vector<block_key> keys;
  live_.blocks_of(pool).each_between(first, end,
                                     [&](const block_key& key) { keys.push_back(key); });
  return keys;
}

// Makes a live block one of a pool's chunks.
[[gnu::noinline]] void ledger::mark_as_chunk(block& memory, pool_id pool, since when) {
  const account& site = state_.accounts[memory.site];
  if (memory.held_by != 0 || memory.is_set_aside || !counts_bytes(site.measure)) return;
  memory.concerns_pools = true;
  memory.held_by = pools_.row_of(pool, site.device);
  // A block that no row counts as live lies in another block of its row.
  memory.is_chunk_of_own_row =
      site.measure == gauge::pooled && pools_.how_memory_is_found(pool) == pool_memory::audited &&
      (memory.handed_out_by == 0 || memory.handed_out_by == memory.held_by);
  if (!memory.is_chunk_of_own_row) pools_.add_held(memory.held_by, memory.bytes);
  if (site.suppressed != 0) return;
  if (slices_) when == since::acquisition ? slices_->withdraw(memory) : slices_->remove(memory);
  memory.born = 0;

  site_key chunk_site = sites_.key_of(memory.site);
  chunk_site.role = block_role::pool;
  chunk_site.name = pools_.name_at(memory.held_by);
  if (site.measure == gauge::pooled) return mark_as_nested_chunk(memory, chunk_site);

  memory.is_set_aside = true;
  const std::int64_t in_measured = footprints_[site.device].set_aside(memory);
  for (const auto& [measure, bytes] :
       {std::pair(site.measure, memory.bytes), {gauge::measured, in_measured}}) {
    if (when == since::acquisition) {
      accounts_.set_aside_since_acquired(site.device, measure, bytes);
    } else {
      accounts_.set_aside(site.device, measure, bytes);
      accounts_.update_net(site.device, measure);
    }
  }
  move_to_site(memory, sites_.account_of(chunk_site), when);
}

// For a chunk that is itself a block of another pool. It must not count in `pooled` twice.
void ledger::mark_as_nested_chunk(block& memory, const site_key& chunk_site) {
  accounts_.uncount_since_acquired(memory.site, memory.bytes);
  uncount_block(memory);
  memory.site = sites_.account_of(chunk_site);
  count_block_at(memory.site, memory);
  accounts_.add(memory.site, memory.bytes);
}

void ledger::link_to_pools(block& taken, const events::acquire& reported, device_id device) {
  taken.concerns_pools = true;
  if (reported.measure == gauge::pooled)
    taken.handed_out_by = pools_.row_of(reported.key.pool, device);
  if (reported.role == block_role::pool) taken.held_by = pools_.row_of(reported.taken_by, device);
  if (reported.role != block_role::pool && reported.taken_by != 0) {
    taken.handed_out_by = pools_.row_of(reported.taken_by, device);
    footprints_[device].set_mem_pool_user(taken.handed_out_by);
  }
  taken.is_set_aside = is_set_aside(reported.role) && !reported.origin.position.suppressed;
}

[[gnu::noinline]] void ledger::count_in_pools(const block& which, int sign) {
  if (which.handed_out_by != 0) pools_.add_live(which.handed_out_by, sign * which.bytes);
  if (which.held_by != 0 && !which.is_chunk_of_own_row)
    pools_.add_held(which.held_by, sign * which.bytes);
  if (!which.is_set_aside) return;
  const account& site = state_.accounts[which.site];
  accounts_.set_aside(site.device, site.measure, sign * which.bytes);
}

// For a framework that allocates from the stream-ordered pool, that pool's pages are its chunks.
[[gnu::noinline]] void ledger::update_mem_pool_user(device_id device) {
  const footprint& driver = footprints_[device];
  if (driver.mem_pool_user() != 0) pools_.set_held(driver.mem_pool_user(), driver.mem_pool_held());
}

void ledger::book(const events::retire& retired) {
  block* found = live_.find(retired.key);
  if (found == nullptr) return;
  mark_as_chunk(*found, retired.pool, since::now);
  if (found->held_by != 0) pools_.count_as_reporting(found->held_by);
}

void ledger::book(const events::refusal& refused) {
  state_.refused = {.happened = 1,
                    .device = refused.device.value_or(0),
                    .stack = refused.origin.stack,
                    .bytes = refused.bytes};
  pools_.note_refusal();
}

}  // namespace vramledger
