#include "ledger/ledger.hpp"

#include <algorithm>
#include <utility>

namespace vramledger {

ledger::ledger(ledger_state& state, const range_table& ranges, table_storage& storage,
               const ledger_settings& settings)
    : state_(state),
      storage_(storage),
      settings_(settings),
      accounts_(state, storage),
      sites_(state, ranges, storage, accounts_),
      clock_(state, storage, accounts_, settings.plan, settings.counts_launches) {
  if (settings.follows_turns) state_.timelines.append(storage_, {});  // row 0 stands for none
  if (settings.explains) slices_.emplace(state, storage, settings.follows_pools);
}

void ledger::take(const event& what) {
  std::visit([this](const auto& each) { this->book(each); }, what);
}

void ledger::ensure_device(device_id device) {
  while (device >= state_.devices.size()) {
    const auto next = static_cast<device_id>(state_.devices.size());
    footprints_.reserve(next + 1);  // so that nothing can fail between the two tables
    accounts_.add_device();
    if (slices_) slices_->add_device();
    footprints_.emplace_back(state_, accounts_, sites_, next, settings_.sizes, settings_.policy);
  }
}

// Call this before the block's bytes are added to the site.
void ledger::count_block_at(account_id site, const block& taken) {
  account& holder = state_.accounts[site];
  holder.block_bytes = taken.bytes;
  holder.most_blocks = std::max(holder.most_blocks, ++holder.blocks);
  if (!settings_.follows_turns) return;
  if (holder.timeline == 0) [[unlikely]]
    holder.timeline = state_.timelines.append(storage_, {});
  moment_.time = state_.clock.calls();
  turn_timeline& turns = state_.timelines[holder.timeline];
  const std::uint32_t stretches = turns.used;
  turns.add_block(moment_, holder.level, taken.bytes);
  shares_.add(turns, holder.level, taken);
  if (turns.used != stretches) [[unlikely]]
    rising_.review(site);
}

void ledger::uncount_block(const block& gone) {
  account& site = state_.accounts[gone.site];
  --site.blocks;
  if (site.timeline == 0) return;
  state_.timelines[site.timeline].remove_block(state_.clock.calls());
  shares_.remove(state_.timelines[site.timeline], gone);
}

void ledger::add_to_accounts(block& taken, const events::acquire& reported) {
  account& site = state_.accounts[taken.site];
  count_block_at(taken.site, taken);
  ++site.blocks_made;
  accounts_.add(taken.site, taken.bytes);
  footprints_[site.device].acquired(taken);
  if (slices_) slices_->add(taken, reported);
}

void ledger::remove_from_accounts(const block& gone, change_kind kind) {
  account& site = state_.accounts[gone.site];
  uncount_block(gone);
  if (kind == change_kind::reclaimed) ++site.blocks;  // it still counts as left
  ++moment_.turn_breaks;
  if (slices_) slices_->remove(gone);
  if (gone.concerns_pools) [[unlikely]]
    count_in_pools(gone, -1);
  accounts_.add(gone.site, -gone.bytes, kind);
  footprints_[site.device].released(gone, kind);
  if (settings_.counts_launches && !clock_.is_in_marked_steps())
    footprints_[site.device].lower_floor();
}

// Adds a block to the live ones, for the caller to pass to `add_to_accounts`. Null if the event is
// not counted.
block* ledger::add_live_block(const events::acquire& taken, device_id device) {
  ensure_device(device);
  // Even a block of 0 bytes shows that the gauge is known.
  state_.devices[device].reported[index_of(taken.measure)] = 1;
  if (taken.bytes <= 0) return nullptr;
  if (live_.size() >= limits::live_blocks) {
    state_.ran_out.of_live_blocks = 1;
    return nullptr;
  }
  const range_position& position = taken.origin.position;
  if (position.lacks_room && !position.suppressed) state_.ran_out.of_ranges = 1;
  const bool can_move_measured =
      taken.measure == gauge::allocated || taken.backed == backing::imported;
  const account_id site = sites_.account_of({.range = position.range,
                                             .stack = taken.origin.stack,
                                             .device = device,
                                             .measure = taken.measure,
                                             .role = taken.role,
                                             .suppressed = position.suppressed,
                                             .name = taken.origin.name,
                                             .place = taken.origin.place,
                                             .is_borrowed = position.is_borrowed});
  const auto [kept, is_new] = live_.add(taken.key, taken.bytes);
  if (!is_new) remove_from_accounts(*kept, change_kind::normal);
  *kept = {.address = taken.key.address,
           .bytes = taken.bytes,
           .context = taken.context,
           .acquired_at = taken.at,
           .site = site,
           .backed = can_move_measured ? taken.backed : backing::none,
           .thread = taken.thread};
  return kept;
}

void ledger::book(const events::acquire& taken) {
  const bool concerns_pools = taken.measure == gauge::pooled || taken.taken_by != 0 ||
                              (taken.role == block_role::cache && counts_bytes(taken.measure));
  if (concerns_pools && settings_.follows_pools) [[unlikely]] {
    if (!book_with_pools(taken)) return;
  } else {
    block* kept = add_live_block(taken, taken.device.value_or(0));
    if (kept == nullptr) return;
    add_to_accounts(*kept, taken);
  }
  clock_.note_stack(taken.origin.stack);
  // Only blocks count as calls: how many objects a library makes is often a matter of timing.
  if (counts_bytes(taken.measure) && clock_.count_allocation()) cut_bucket();
}

void ledger::book(const events::launch& launched) {
  ++moment_.turn_breaks;
  moment_.has_launched = true;
  if (clock_.count_launch(launched)) cut_bucket();
  if (slices_) slices_->count_launch();
}

[[gnu::cold, gnu::noinline]] void ledger::cut_bucket() {
  clock_.cut();
  if (!settings_.counts_launches) return;
  for (footprint& each : footprints_) {
    each.book_idle_pages();
    each.lower_floor();
  }
}

void ledger::book(const events::release& released) {
  if (const block* gone = live_.remove(released.key, released.began))
    remove_from_accounts(*gone, change_kind::normal);
}

void ledger::book(const events::context_end& ended) {
  live_.remove_all_of(ended.context, [this](const block& gone) {
    remove_from_accounts(gone, change_kind::reclaimed);
  });
}

void ledger::book(const events::mapping& changed) {
  live_.map(changed);
  const block* shown = changed.shown ? live_.find(*changed.shown) : nullptr;
  if (shown != nullptr && shown->backed == backing::imported)
    footprints_[state_.accounts[shown->site].device].mapped_import(*shown, changed.bytes);
}

void ledger::book(const events::label& labelled) {
  block* found = live_.holder_of(labelled.address, labelled.pool);
  if (found == nullptr) return;
  site_key named = sites_.key_of(found->site);
  named.name = labelled.name;
  move_to_site(*found, sites_.account_of(named), since::acquisition);
}

// Moves a block to another site, without changing the gauge.
void ledger::move_to_site(block& moved, account_id site, since when) {
  if (moved.site == site) return;
  account& from = state_.accounts[moved.site];
  device_state& device = state_.devices[from.device];
  const account& total = state_.accounts[device.totals[index_of(from.measure)]];
  const bool gauge_is_at_peak = total.level == total.peak;
  if (when == since::acquisition && from.peak == from.level) from.peak -= moved.bytes;
  if (slices_) slices_->move_to_site(moved, site);
  uncount_block(moved);
  count_block_at(site, moved);
  accounts_.transfer(std::exchange(moved.site, site), site, moved.bytes);
  if (gauge_is_at_peak) ++device.peaks_set[index_of(from.measure)];
}

void ledger::book(const events::trade& traded) {
  block* first = live_.find(traded.first);
  block* second = live_.find(traded.second);
  if (first != nullptr && second != nullptr) std::swap(first->site, second->site);
}

void ledger::book(const events::count& counted) {
  const device_id device = counted.device.value_or(0);
  const std::string_view name = stored_part_of(counted.term);
  for (counted_term& known : state_.terms.rows()) {
    if (known.device != device || state_.texts[known.name] != name) continue;
    known.bytes = counted.bytes;
    return;
  }
  if (state_.terms.room() == 0 || state_.texts.is_half_full()) {
    state_.ran_out.of_terms = 1;
    return;
  }
  state_.terms.append(
      storage_,
      {.name = state_.texts.add(storage_, name), .device = device, .bytes = counted.bytes});
}

void ledger::book(events::step edge) {
  if (slices_) slices_->count_step_edge(edge);
  if (edge != events::step::ends) accounts_.take_setup();
  if (edge == events::step::setup_ends) return;
  ++moment_.turn_breaks;
  // This is checked at both edges, since overlapping steps can end twice in a row.
  if (clock_.has_full_bucket()) cut_bucket();
  if (edge == events::step::begins) return;
  for (footprint& each : footprints_) each.book_idle_pages();
  clock_.end_step();
}

void ledger::book(const events::bare_context& bare) {
  ensure_device(bare.device);
  state_.devices[bare.device].context_bytes = bare.bytes;
  state_.devices[bare.device].readings = reading_status::good;
}

void ledger::book(const events::reading& read) {
  ensure_device(read.device);
  reading_status& status = state_.devices[read.device].readings;
  if (status != reading_status::good) return;
  if (read.bytes) {
    footprints_[read.device].reading(*read.bytes, read.range);
    update_mem_pool_user(read.device);
  } else {
    status = reading_status::lost;
  }
}

void ledger::book(const events::kernel_stack& needed) {
  ensure_device(needed.device);
  if (slices_) slices_->note(needed);
}

void ledger::book(const events::tensor& found) {
  block* live = slices_ ? live_.find(found.key) : nullptr;
  if (live != nullptr) slices_->set_role(*live, found);
}

void ledger::book(const events::module_name& named) {
  if (slices_) slices_->note(named);
}

std::optional<std::int64_t> ledger::level(device_id device, gauge measure) const {
  if (device >= state_.devices.size() || !state_.devices[device].knows(measure))
    return std::nullopt;
  return state_.accounts[state_.devices[device].totals[index_of(measure)]].level;
}

std::int64_t ledger::room_below_peak(device_id device, gauge measure) const {
  const device_state& figures = state_.devices[device];
  const auto room_in = [&](std::size_t index) {
    const account& total = state_.accounts[figures.totals[index]];
    return std::max<std::int64_t>(total.peak - total.level, 0);
  };
  const std::int64_t room = room_in(index_of(measure));
  return figures.has_net_figures() ? std::min(room, room_in(device_state::net_index_of(measure)))
                                   : room;
}

std::int64_t ledger::mem_pool_live() const {
  std::int64_t bytes = 0;
  for (const footprint& each : footprints_) bytes += each.mem_pool_live();
  return bytes;
}

std::int64_t ledger::drivers_part() const {
  std::int64_t bytes = 0;
  for (const footprint& each : footprints_) bytes += each.drivers_part();
  return bytes;
}

}  // namespace vramledger
