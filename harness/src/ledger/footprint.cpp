#include "ledger/footprint.hpp"

#include <algorithm>
#include <utility>

namespace vramledger {

footprint::footprint(ledger_state& state, accounts& account_list, sites& site_list,
                     device_id device, allocator_sizes sizes, between_readings policy)
    : state_(state),
      accounts_(account_list),
      sites_(site_list),
      device_(device),
      sizes_(sizes),
      policy_(policy) {}

[[gnu::noinline]] account_id footprint::overhead_site(block_role role, range_id range,
                                                      bool suppressed, stack_id stack) {
  return sites_.account_of({.range = range,
                            .stack = stack,
                            .device = device_,
                            .measure = gauge::measured,
                            .role = role,
                            .suppressed = suppressed});
}

account_id footprint::overhead_site_beside(block_role role, account_id site) {
  const account& beside = state_.accounts[site];
  return overhead_site(role, beside.range, beside.suppressed != 0);
}

// It has the site's stack, so that scattered blocks are blamed on their line.
account_id footprint::rounding_site_of(account_id site) {
  account& beside = state_.accounts[site];
  if (beside.rounding == no_account) {
    beside.rounding = overhead_site(block_role::rounding, beside.range, beside.suppressed != 0,
                                    beside.role == block_role::pool ? no_stack : beside.stack);
  }
  return beside.rounding;
}

void footprint::charge(account_id site, std::int64_t change, bool reclaimed) {
  accounts_.add(site, change, reclaimed);
  if (state_.accounts[site].suppressed != 0) suppressed_ += change;
}

void footprint::book(const block& which, int sign, bool reclaimed) {
  if (state_.accounts[which.site].suppressed != 0) suppressed_ += sign * which.bytes;
  if (which.backed == backing::pool) {
    pool_live_ += sign * which.bytes;
  } else if (shares_a_granule(which)) {
    return book_in_shared_granule(which, sign, reclaimed);
  } else {
    outside_pool_ += sign * held_alone_by(which);
    charge(which.rounding_site, sign * (held_alone_by(which) - which.bytes), reclaimed);
  }
  if (which.is_set_aside) [[unlikely]]
    accounts_.set_aside(device_, gauge::measured, sign * held_alone_by(which));
}

// The block that opens a granule pays for all of it, and each block in it earns its size back.
[[gnu::noinline]] void footprint::book_in_shared_granule(const block& which, int sign,
                                                         bool reclaimed) {
  const auto entry =
      granules_.try_emplace(granule_of(which), shared_granule{.opened_by = which.rounding_site})
          .first;
  shared_granule& granule = entry->second;
  const std::int64_t set_aside_before = set_aside_in(granule);
  granule.blocks += sign;
  granule.set_aside += which.is_set_aside ? sign : 0;
  if (const std::int64_t change = set_aside_in(granule) - set_aside_before; change != 0)
    accounts_.set_aside(device_, gauge::measured, change);
  charge(which.rounding_site, -sign * which.bytes, reclaimed);
  const bool is_opened = sign > 0 && granule.blocks == 1;
  const bool is_emptied = sign < 0 && granule.blocks == 0;
  if (!is_opened && !is_emptied) return;
  outside_pool_ += sign * sizes_.granule;
  charge(granule.opened_by, sign * sizes_.granule, reclaimed);
  if (is_emptied) granules_.erase(entry);
}

void footprint::settle_pool(account_id grown_by) {
  if (grown_by != no_account) {
    if (idle_site_ != no_account) charge(idle_site_, -state_.accounts[idle_site_].level);
    idle_site_ = overhead_site_beside(block_role::idle_pool, grown_by);
  }
  if (idle_site_ == no_account) return;
  const std::int64_t change = pool_held_ - pool_live_ - state_.accounts[idle_site_].level;
  if (change != 0) charge(idle_site_, change);
}

[[gnu::noinline]] void footprint::set_idle_pages_aside() {
  const std::int64_t idle = pool_held_ - pool_live_;
  accounts_.set_aside(device_, gauge::measured, idle - std::exchange(idle_set_aside_, idle));
}

void footprint::publish(bool reclaimed) {
  if (pools_user_ != 0) set_idle_pages_aside();
  const account_id total = state_.devices[device_].totals[index_of(gauge::measured)];
  if (suppressed_ == 0 && outside_pool_ + pool_held_ == state_.accounts[total].level)
    return accounts_.follow(device_, gauge::measured);
  settle_pool();
  accounts_.add(total, outside_pool_ + pool_held_ - suppressed_ - state_.accounts[total].level,
                reclaimed);
}

void footprint::lower_floor() {
  accounts_.lower_floor(device_, gauge::measured, outside_pool_ + pool_live_ - suppressed_,
                        idle_set_aside_);
}

bool footprint::shares_a_granule(const block& which) const {
  return which.backed == backing::packed && which.bytes <= sizes_.granule;
}

std::uint64_t footprint::granule_of(const block& which) const {
  return which.address / static_cast<std::uint64_t>(sizes_.granule);
}

// A shared granule is set aside as long as all its blocks are.
std::int64_t footprint::set_aside_in(const shared_granule& granule) const {
  return granule.blocks > 0 && granule.blocks == granule.set_aside ? sizes_.granule : 0;
}

std::int64_t footprint::held_alone_by(const block& which) const {
  return which.backed == backing::pool ? which.bytes : round_up(which.bytes, sizes_.granule);
}

std::int64_t footprint::set_aside(const block& live) {
  if (live.backed == backing::none || live.backed == backing::imported) return 0;
  if (!shares_a_granule(live)) return held_alone_by(live);
  shared_granule& granule = granules_.at(granule_of(live));
  ++granule.set_aside;
  return set_aside_in(granule);
}

// Most of a tight loop's blocks come and go within the pool's pages, which moves nothing else.
bool footprint::moves_only_pool_live(const block& which) const {
  return which.backed == backing::pool && !which.concerns_pools && pools_user_ == 0 &&
         state_.accounts[which.site].suppressed == 0;
}

void footprint::acquired(block& taken) {
  if (taken.backed == backing::none || taken.backed == backing::imported) return;
  if (taken.backed == backing::pool) {
    pool_asked_ = std::min(pool_asked_ + taken.bytes, limits::bytes);
    last_pool_site_ = taken.site;
  } else {
    taken.rounding_site = rounding_site_of(taken.site);
  }
  if (moves_only_pool_live(taken) && pool_live_ + taken.bytes <= pool_held_) {
    pool_live_ += taken.bytes;
    return;
  }
  book(taken, 1, false);
  if (pool_live_ > pool_held_) {
    pool_held_ = round_up(pool_live_, sizes_.pool_page);
    settle_pool(taken.site);
  }
  if (policy_ == between_readings::follow_blocks) publish(false);
}

void footprint::mapped_import(const block& shown, std::int64_t bytes) {
  imports_.add(shown, {overhead_site_beside(block_role::imported, shown.site),
                       round_up(bytes, sizes_.granule)});
}

void footprint::released(const block& gone, bool reclaimed) {
  if (moves_only_pool_live(gone)) {
    pool_live_ -= gone.bytes;
    return;
  }
  if (gone.backed == backing::none) return;
  if (gone.backed != backing::imported) {
    book(gone, -1, reclaimed);
  } else if (const auto inherited = imports_.remove(gone)) {
    outside_pool_ -= inherited->bytes;
    charge(inherited->site, -inherited->bytes, reclaimed);
  }
  if (policy_ == between_readings::follow_blocks) publish(reclaimed);
}

// Whole pages go to the pool, as far as its requests or its idle bytes can explain them.
std::int64_t footprint::explain_by_pool_pages(std::int64_t change) {
  const std::int64_t page = sizes_.pool_page;
  const std::int64_t most = pool_asked_ == 0 ? 0 : round_up(pool_asked_, page) + page;
  const std::int64_t least = round_up(pool_live_, page) - pool_held_;
  const std::int64_t bytes = std::clamp(change / page * page, least, most);
  pool_held_ += bytes;
  settle_pool(bytes > 0 ? last_pool_site_ : no_account);
  return bytes;
}

std::int64_t footprint::explain_by_imports(std::int64_t rise) {
  std::int64_t explained = 0;
  for (const imports::share& inherited : imports_.inherit(rise)) {
    charge(inherited.site, inherited.bytes);
    explained += inherited.bytes;
  }
  outside_pool_ += explained;
  return explained;
}

void footprint::reading(std::int64_t bytes, range_id range) {
  std::int64_t unexplained = bytes - outside_pool_ - pool_held_;
  if (unexplained > 0) unexplained -= explain_by_imports(unexplained);
  if (unexplained != 0) unexplained -= explain_by_pool_pages(unexplained);
  if (unexplained != 0) {
    outside_pool_ += unexplained;
    drivers_part_ += unexplained;
    charge(overhead_site(block_role::driver, range, false), unexplained);
  }
  pool_asked_ = 0;
  settle_pool();
  publish(false);
}

}  // namespace vramledger
