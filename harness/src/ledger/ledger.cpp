#include "ledger/ledger.hpp"

#include <utility>

namespace vramledger {

ledger::ledger(ledger_state& state, const step_plan& plan, between_readings policy)
    : state_(state), policy_(policy), ranges_(state), books_(state, plan) {}

device_id ledger::add_device() {
  const device_id device = books_.add_device();
  footprints_.emplace_back(state_, books_, device, policy_ == between_readings::estimate);
  return device;
}

void ledger::enter(block& taken) {
  account& site = state_.accounts[taken.site];
  site.most_blocks = std::max(site.most_blocks, ++site.blocks);
  site.block_bytes = taken.bytes;
  if (site.measure == gauge::pooled) state_.devices[site.device].pooled_reported = 1;
  books_.add(taken.site, taken.bytes);
  footprints_[site.device].acquired(taken);
}

void ledger::leave(const block& gone, bool reclaimed) {
  account& site = state_.accounts[gone.site];
  if (!reclaimed) --site.blocks;
  books_.add(gone.site, -gone.bytes, reclaimed);
  footprints_[site.device].released(gone, reclaimed);
}

void ledger::acquire(id_space space, block taken) {
  if (live_.size() >= limits::live_blocks) {
    state_.blocks_lost = 1;
    return;
  }
  taken.serial = ++serial_;
  const block_key key{space, taken.address};
  const auto [entry, is_new] = [&] {
    if (spare_.empty()) return live_.try_emplace(key, taken);
    spare_.key() = key;
    spare_.mapped() = taken;
    const auto inserted = live_.insert(std::move(spare_));
    return std::pair(inserted.position, inserted.inserted);
  }();
  if (!is_new) leave(std::exchange(entry->second, taken), false);
  enter(entry->second);
}

std::optional<block> ledger::release(block_key key, std::uint64_t newest) {
  const auto entry = live_.find(key);
  if (entry == live_.end() || entry->second.serial > newest) return std::nullopt;
  const block gone = entry->second;
  spare_ = live_.extract(entry);
  leave(gone, false);
  return gone;
}

void ledger::reclaim(std::uint64_t context) {
  std::erase_if(live_, [&](const auto& entry) {
    if (entry.second.context != context) return false;
    leave(entry.second, true);
    return true;
  });
}

const block* ledger::find(block_key key) const {
  const auto entry = live_.find(key);
  return entry == live_.end() ? nullptr : &entry->second;
}

const block* ledger::find_holder(block_key key) const {
  if (const block* exact = find(key)) return exact;
  for (const auto& [start, each] : live_) {
    if (start.space == key.space &&
        key.address - each.address < static_cast<std::uint64_t>(each.bytes))
      return &each;
  }
  return nullptr;
}

void ledger::move_to_site(block_key key, account_id site) {
  block& moved = live_.at(key);
  if (moved.site == site) return;
  account& from = state_.accounts[moved.site];
  account& to = state_.accounts[site];
  // The peak that the block set belongs to its new name.
  if (from.peak == from.level) from.peak -= moved.bytes;
  const bool gauge_at_peak = [&] {
    const account& total =
        state_.accounts[state_.devices[from.device].totals[index_of(from.measure)]];
    return total.level == total.peak;
  }();
  --from.blocks;
  books_.add(moved.site, -moved.bytes);
  moved.site = site;
  to.most_blocks = std::max(to.most_blocks, ++to.blocks);
  to.block_bytes = moved.bytes;
  books_.add(site, moved.bytes);
  if (gauge_at_peak) ++state_.devices[from.device].peaks_set[index_of(from.measure)];
}

void ledger::trade_sites(block_key first, block_key second) {
  std::swap(live_.at(first).site, live_.at(second).site);
}

void ledger::set_context_bytes(device_id device, std::int64_t bytes) {
  state_.devices[device].context_bytes = bytes;
  state_.devices[device].readings = reading_status::good;
}

void ledger::reading(device_id device, range_id range, std::optional<std::int64_t> bytes) {
  reading_status& status = state_.devices[device].readings;
  if (status != reading_status::good) return;
  if (bytes) {
    footprints_[device].reading(*bytes, range);
  } else {
    status = reading_status::lost;
  }
}

std::optional<std::int64_t> ledger::level(device_id device, gauge measure) const {
  if (!is_known(state_.devices[device], measure)) return std::nullopt;
  return state_.accounts[state_.devices[device].totals[index_of(measure)]].level;
}

std::int64_t ledger::pool_live() const {
  std::int64_t bytes = 0;
  for (const footprint& each : footprints_) bytes += each.pool_live();
  return bytes;
}

bool is_known(const device_state& device, gauge measure) {
  if (measure == gauge::measured) return device.readings == reading_status::good;
  return measure != gauge::pooled || device.pooled_reported != 0;
}

}  // namespace vramledger
