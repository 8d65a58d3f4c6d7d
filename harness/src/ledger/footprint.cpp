#include "ledger/footprint.hpp"

namespace vramledger {
namespace {

// On a card with other sizes, readings move the difference into the driver's part.
constexpr std::int64_t granule = 2 * mib;
constexpr std::int64_t pool_page = 32 * mib;

}  // namespace

footprint::footprint(ledger_state& state, accounts& books, device_id device, bool estimates)
    : state_(state), books_(books), device_(device), estimates_(estimates) {}

account_id footprint::overhead_site(block_role role, range_id range, bool suppressed) {
  const std::uint64_t key = (std::uint64_t{range} << 9U) | (std::uint64_t{suppressed} << 8U) |
                            static_cast<std::uint8_t>(role);
  account_id& site = overhead_sites_[key];
  if (site == no_account) {
    site = books_.site({.device = device_,
                        .range = range,
                        .measure = gauge::measured,
                        .role = role,
                        .name = title_of(role),
                        .suppressed = suppressed});
  }
  return site;
}

void footprint::charge(account_id site, std::int64_t change, bool reclaimed) {
  books_.add(site, change, reclaimed);
  if (state_.accounts[site].suppressed != 0) suppressed_ += change;
}

void footprint::book(const block& which, int sign, bool reclaimed) {
  if (state_.accounts[which.site].suppressed != 0) suppressed_ += sign * which.bytes;
  if (which.backed == backing::pool) {
    pool_live_ += sign * which.bytes;
    return;
  }
  if (which.backed == backing::granules || which.bytes > granule) {
    const std::int64_t held = round_up(which.bytes, granule);
    outside_pool_ += sign * held;
    charge(which.rounding_site, sign * (held - which.bytes), reclaimed);
    return;
  }
  // The block that opens a granule pays for all of it, and each block in it earns its size back.
  const auto entry =
      granules_.try_emplace(which.address / granule, shared_granule{0, which.rounding_site}).first;
  entry->second.blocks += sign;
  charge(which.rounding_site, -sign * which.bytes, reclaimed);
  if (entry->second.blocks != (sign > 0 ? 1 : 0)) return;
  outside_pool_ += sign * granule;
  charge(entry->second.opened_by, sign * granule, reclaimed);
  if (sign < 0) granules_.erase(entry);
}

void footprint::settle_pool(account_id grown_by) {
  if (grown_by != no_account) {
    if (idle_site_ != no_account) charge(idle_site_, -state_.accounts[idle_site_].level);
    const account& cause = state_.accounts[grown_by];
    idle_site_ = overhead_site(block_role::idle_pool, cause.range, cause.suppressed != 0);
  }
  if (idle_site_ == no_account) return;
  charge(idle_site_, pool_held_ - pool_live_ - state_.accounts[idle_site_].level);
}

void footprint::publish(bool reclaimed) {
  const account_id total = state_.devices[device_].totals[index_of(gauge::measured)];
  if (suppressed_ == 0 && outside_pool_ + pool_held_ == state_.accounts[total].level) return;
  settle_pool();
  books_.add(total, outside_pool_ + pool_held_ - suppressed_ - state_.accounts[total].level,
             reclaimed);
}

void footprint::acquired(block& taken) {
  if (taken.backed == backing::none) return;
  if (taken.backed != backing::pool) {
    const account& site = state_.accounts[taken.site];
    taken.rounding_site = overhead_site(block_role::rounding, site.range, site.suppressed != 0);
  }
  book(taken, 1, false);
  if (taken.backed == backing::pool) {
    pool_asked_ = std::min(pool_asked_ + taken.bytes, limits::bytes);
    last_pool_site_ = taken.site;
    if (pool_live_ > pool_held_) {
      pool_held_ = round_up(pool_live_, pool_page);
      settle_pool(taken.site);
    }
  }
  if (estimates_) publish(false);
}

void footprint::released(const block& gone, bool reclaimed) {
  if (gone.backed == backing::none) return;
  book(gone, -1, reclaimed);

  if (estimates_) publish(reclaimed);
}

void footprint::reading(std::int64_t bytes, range_id range) {
  std::int64_t unexplained = bytes - outside_pool_ - pool_held_;
  if (unexplained != 0) {
    // Whole pages go to the pool, as far as its requests or its idle bytes can explain them.
    const std::int64_t most = pool_asked_ == 0 ? 0 : round_up(pool_asked_, pool_page) + pool_page;
    const std::int64_t least = round_up(pool_live_, pool_page) - pool_held_;
    const std::int64_t pages = std::clamp(unexplained / pool_page * pool_page, least, most);
    pool_held_ += pages;
    settle_pool(pages > 0 ? last_pool_site_ : no_account);
    unexplained -= pages;
  }
  if (unexplained != 0) {
    outside_pool_ += unexplained;
    charge(overhead_site(block_role::driver, range, false), unexplained);
  }
  pool_asked_ = 0;
  settle_pool();
  publish(false);
}

}  // namespace vramledger
