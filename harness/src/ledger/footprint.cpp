#include "ledger/footprint.hpp"

#include <algorithm>
#include <utility>

namespace vramledger {

footprint::footprint(ledger_state& state, accounts& all_accounts, sites& all_sites,
                     device_id device, allocator_sizes sizes, between_readings policy)
    : state_(state),
      accounts_(all_accounts),
      sites_(all_sites),
      device_(device),
      sizes_(sizes),
      policy_(policy) {}

[[gnu::noinline]] account_id footprint::overhead_site(block_role role, account_id site,
                                                      stack_id stack) {
  const account& cause = state_.accounts[site];
  return sites_.account_of({.range = cause.range,
                            .stack = stack,
                            .device = device_,
                            .measure = gauge::measured,
                            .role = role,
                            .suppressed = cause.suppressed != 0});
}

// The rounding keeps the site's stack, so that fragmentation is blamed on the line that caused it.
account_id footprint::rounding_site_of(account_id site) {
  account& cause = state_.accounts[site];
  if (cause.rounding == no_account) {
    cause.rounding = overhead_site(block_role::rounding, site,
                                   cause.role == block_role::pool ? no_stack : cause.stack);
  }
  return cause.rounding;
}

void footprint::charge(account_id site, std::int64_t change, change_kind kind) {
  accounts_.add(site, change, kind);
  if (state_.accounts[site].suppressed != 0) suppressed_ += change;
}

void footprint::book(const block& which, int sign, change_kind kind) {
  if (state_.accounts[which.site].suppressed != 0) suppressed_ += sign * which.bytes;
  if (which.backed == backing::mem_pool) {
    mem_pool_live_ += sign * which.bytes;
  } else if (shares_a_granule(which)) {
    return book_in_shared_granule(which, sign, kind);
  } else {
    outside_mem_pool_ += sign * held_alone_by(which);
    charge(which.rounding_site, sign * (held_alone_by(which) - which.bytes), kind);
  }
  if (which.is_set_aside) [[unlikely]]
    accounts_.set_aside(device_, gauge::measured, sign * held_alone_by(which));
}

// The first block in a granule is charged the whole granule as rounding, and each block then
// subtracts its own size. Two blocks of 0.5 MiB in a granule of 2 MiB leave 1 MiB of rounding.
[[gnu::noinline]] void footprint::book_in_shared_granule(const block& which, int sign,
                                                         change_kind kind) {
  const auto entry =
      granules_.try_emplace(granule_of(which), shared_granule{.opened_by = which.rounding_site})
          .first;
  shared_granule& granule = entry->second;
  const std::int64_t set_aside_before = set_aside_in(granule);
  granule.blocks += sign;
  granule.set_aside += which.is_set_aside ? sign : 0;
  if (const std::int64_t change = set_aside_in(granule) - set_aside_before; change != 0)
    accounts_.set_aside(device_, gauge::measured, change);
  charge(which.rounding_site, -sign * which.bytes, kind);
  const bool is_opened = sign > 0 && granule.blocks == 1;
  const bool is_emptied = sign < 0 && granule.blocks == 0;
  if (!is_opened && !is_emptied) return;
  outside_mem_pool_ += sign * sizes_.granule;
  charge(granule.opened_by, sign * sizes_.granule, kind);
  if (is_emptied) granules_.erase(entry);
}

void footprint::book_idle_pages(account_id grown_by) {
  if (grown_by != no_account) {
    if (idle_site_ != no_account) charge(idle_site_, -state_.accounts[idle_site_].level);
    idle_site_ = overhead_site(block_role::idle_pool, grown_by);
  }
  if (idle_site_ == no_account) return;
  const std::int64_t change = mem_pool_held_ - mem_pool_live_ - state_.accounts[idle_site_].level;
  if (change != 0) charge(idle_site_, change);
}

[[gnu::noinline]] void footprint::set_idle_pages_aside() {
  const std::int64_t idle = mem_pool_held_ - mem_pool_live_;
  accounts_.set_aside(device_, gauge::measured, idle - std::exchange(idle_set_aside_, idle));
}

// Sets the gauge `measured` to the sum of its parts.
void footprint::publish(change_kind kind) {
  if (mem_pool_user_ != 0) set_idle_pages_aside();
  const account_id total = state_.devices[device_].totals[index_of(gauge::measured)];
  if (suppressed_ == 0 && outside_mem_pool_ + mem_pool_held_ == state_.accounts[total].level)
    return accounts_.update_net(device_, gauge::measured);
  book_idle_pages();
  accounts_.add(
      total, outside_mem_pool_ + mem_pool_held_ - suppressed_ - state_.accounts[total].level, kind);
}

void footprint::lower_floor() {
  accounts_.lower_floor(device_, gauge::measured, outside_mem_pool_ + mem_pool_live_ - suppressed_,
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
  return which.backed == backing::mem_pool ? which.bytes : round_up(which.bytes, sizes_.granule);
}

std::int64_t footprint::set_aside(const block& live) {
  if (live.backed == backing::none || live.backed == backing::imported) return 0;
  if (!shares_a_granule(live)) return held_alone_by(live);
  shared_granule& granule = granules_.at(granule_of(live));
  ++granule.set_aside;
  return set_aside_in(granule);
}

// The fast path: a block that fits the stream-ordered pool's pages changes no other figure.
bool footprint::changes_only_mem_pool_live(const block& which) const {
  return which.backed == backing::mem_pool && !which.concerns_pools && mem_pool_user_ == 0 &&
         state_.accounts[which.site].suppressed == 0;
}

void footprint::acquired(block& taken) {
  if (taken.backed == backing::none || taken.backed == backing::imported) return;
  if (taken.backed == backing::mem_pool) {
    mem_pool_requested_ = std::min(mem_pool_requested_ + taken.bytes, limits::bytes);
    last_mem_pool_site_ = taken.site;
  } else {
    taken.rounding_site = rounding_site_of(taken.site);
  }
  if (changes_only_mem_pool_live(taken) && mem_pool_live_ + taken.bytes <= mem_pool_held_) {
    mem_pool_live_ += taken.bytes;
    return;
  }
  book(taken, 1, change_kind::normal);
  if (mem_pool_live_ > mem_pool_held_) {
    mem_pool_held_ = round_up(mem_pool_live_, sizes_.pool_page);
    book_idle_pages(taken.site);
  }
  if (policy_ == between_readings::follow_blocks) publish(change_kind::normal);
}

void footprint::mapped_import(const block& shown, std::int64_t bytes) {
  imports_.add(shown,
               {overhead_site(block_role::imported, shown.site), round_up(bytes, sizes_.granule)});
}

void footprint::released(const block& gone, change_kind kind) {
  if (changes_only_mem_pool_live(gone)) {
    mem_pool_live_ -= gone.bytes;
    return;
  }
  if (gone.backed == backing::none) return;
  if (gone.backed != backing::imported) {
    book(gone, -1, kind);
  } else if (const auto inherited = imports_.remove(gone)) {
    outside_mem_pool_ -= inherited->bytes;
    charge(inherited->site, -inherited->bytes, kind);
  }
  if (policy_ == between_readings::follow_blocks) publish(kind);
}

// Attributes whole pages to the stream-ordered pool: a rise as far as its recent requests explain
// it, and a fall as far as it has idle pages.
std::int64_t footprint::explain_by_mem_pool(std::int64_t change) {
  const std::int64_t page = sizes_.pool_page;
  const std::int64_t most =
      mem_pool_requested_ == 0 ? 0 : round_up(mem_pool_requested_, page) + page;
  const std::int64_t least = round_up(mem_pool_live_, page) - mem_pool_held_;
  const std::int64_t bytes = std::clamp(change / page * page, least, most);
  mem_pool_held_ += bytes;
  book_idle_pages(bytes > 0 ? last_mem_pool_site_ : no_account);
  return bytes;
}

std::int64_t footprint::explain_by_imports(std::int64_t rise) {
  std::int64_t explained = 0;
  for (const imports::share& inherited : imports_.inherit(rise)) {
    charge(inherited.site, inherited.bytes);
    explained += inherited.bytes;
  }
  outside_mem_pool_ += explained;
  return explained;
}

void footprint::reading(std::int64_t bytes, range_id range) {
  std::int64_t unexplained = bytes - outside_mem_pool_ - mem_pool_held_;
  if (unexplained > 0) unexplained -= explain_by_imports(unexplained);
  if (unexplained != 0) unexplained -= explain_by_mem_pool(unexplained);
  if (unexplained != 0) {
    outside_mem_pool_ += unexplained;
    drivers_part_ += unexplained;
    const site_key driver{
        .range = range, .device = device_, .measure = gauge::measured, .role = block_role::driver};
    charge(sites_.account_of(driver), unexplained);
  }
  mem_pool_requested_ = 0;
  book_idle_pages();
  publish(change_kind::normal);
}

}  // namespace vramledger
