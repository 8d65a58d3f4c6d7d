#include "ledger/time_slices.hpp"

#include <algorithm>
#include <cstddef>

namespace vramledger {

time_slices::time_slices(ledger_state& state, table_storage& storage, bool follows_pools)
    : state_(state), storage_(storage), follows_pools_(follows_pools) {
  storage_.reserve(&kept_, offsetof(slice_state, devices));
  kept_.sites.append(storage_, {});
}

inline bool time_slices::is_the_programs(const account& site,
                                         const events::acquire& reported) const {
  const device_state& device = state_.devices[site.device];
  if (site.role == block_role::pool || site.suppressed != 0) return false;
  // A program's pool with no known chunks reports memory that is counted already, as an allocation.
  if (site.measure == gauge::pooled) return device.has_net_figures() || !follows_pools_;
  const bool is_a_scripts_chunk = reported.taken_by != 0 && !follows_pools_;
  // Without what cuBLAS or NCCL take beside a framework's pool, the peak is the framework's own.
  const bool is_a_librarys = reported.origin.is_first_use && device.knows(gauge::pooled);
  return is_device_allocation(site.measure) && !is_a_scripts_chunk && !is_a_librarys;
}

void time_slices::add_device() {
  regrowths_.emplace_back(kept_.devices[kept_.devices.append(storage_, {})]);
}

inline void time_slices::change_level(account_id site, std::int64_t change) {
  account& owner = state_.accounts[site];
  device_slices& device = kept_.devices[owner.device];
  open_levels& open = owner.sliced;
  if (open.row == 0) [[unlikely]]
    open.row = kept_.sites.append(storage_, {.site = site, .device = owner.device});
  open.saved_at_high = open.at_high(device);
  open.highs_seen = device.highs_set;
  open.level += change;
  device.level += change;
}

inline void time_slices::note_high(device_slices& device) {
  time_slice& open = device.slices[device.current];
  if (device.level <= open.high) return;
  open = {.high = device.level, .reached = device.latest};
  ++device.highs_set;
  if (device.level <= device.peak) return;
  device.peak = device.level;
  device.peak_time = device.latest.time;
  ++device.peaks_set;
}

// Slices are cut only when a level is about to change, so that a launch costs nothing.
inline void time_slices::catch_up(device_id id) {
  const device_slices& device = kept_.devices[id];
  if (now() >> device.doublings > device.current) [[unlikely]]
    cut(id);
}

[[gnu::cold, gnu::noinline]] void time_slices::cut(device_id id) {
  device_slices& device = kept_.devices[id];
  note_high(device);
  for (site_levels& row : kept_.sites.rows()) {
    if (row.device == id)
      row.at_high[device.current] = state_.accounts[row.site].sliced.at_high(device);
  }
  ++device.highs_set;  // each new slice begins with the present levels as its high
  while (now() >> device.doublings > device.current) {
    if (device.current + 1 == most_slices) join_pairs(id);
    const std::uint32_t first = device.current + 1;
    device.current = static_cast<std::uint32_t>(
        std::min<std::int64_t>(now() >> device.doublings, most_slices - 1));
    std::fill(&device.slices[first], &device.slices[device.current] + 1,
              time_slice{.high = device.level, .reached = device.latest});
    for (site_levels& row : kept_.sites.rows()) {
      if (row.device == id)
        std::fill(&row.at_high[first], &row.at_high[device.current] + 1,
                  state_.accounts[row.site].sliced.level);
    }
  }
}

// Of each pair the higher slice stays, or else the earlier.
void time_slices::join_pairs(device_id id) {
  device_slices& device = kept_.devices[id];
  std::array<std::size_t, most_slices / 2> kept{};
  for (std::size_t pair = 0; pair < kept.size(); ++pair) {
    const bool is_later_higher = device.slices[2 * pair + 1].high > device.slices[2 * pair].high;
    kept[pair] = 2 * pair + (is_later_higher ? 1 : 0);
    device.slices[pair] = device.slices[kept[pair]];
  }
  for (site_levels& row : kept_.sites.rows()) {
    for (std::size_t pair = 0; row.device == id && pair < kept.size(); ++pair)
      row.at_high[pair] = row.at_high[kept[pair]];
  }
  device.current = most_slices / 2 - 1;
  ++device.doublings;
}

void time_slices::add(block& taken, const events::acquire& reported) {
  const block_origin& origin = reported.origin;
  const account& site = state_.accounts[taken.site];
  if (!is_the_programs(site, reported)) return;
  catch_up(site.device);
  device_slices& device = kept_.devices[site.device];
  taken.born = now() + 1;
  if (state_.clock.counts_launches == 0) ++kept_.uncounted_calls;
  regrowths_[site.device].note_allocation(taken, launches_);

  change_level(taken.site, taken.bytes);
  device.latest = {.time = taken.born,
                   .steps_begun = kept_.steps_begun,
                   .steps_ended = state_.clock.kernels[clock_state::marked_steps].launches,
                   .framework_steps = state_.clock.kernels[clock_state::framework_steps].launches,
                   .site = taken.site};
  if (device.level > device.peak) ++climbs_;
  if (origin.module != 0 || origin.is_scratch) [[unlikely]] {
    groups_.join(taken, site.device,
                 origin.is_scratch ? tensor_role::workspaces : tensor_role::none, origin.module);
  }
}

void time_slices::remove(const block& gone) {
  if (gone.born == 0) return;
  const account& site = state_.accounts[gone.site];
  catch_up(site.device);
  device_slices& device = kept_.devices[site.device];
  note_high(device);
  // Launches are not always reported while a pool hands out blocks.
  regrowths_[site.device].note_free(gone, now(), launches_, site.measure == gauge::pooled);
  change_level(gone.site, -gone.bytes);
  if (gone.group != 0) [[unlikely]]
    groups_.leave(gone);
}

void time_slices::change_since_birth(const block& which, account_id site, std::int64_t change) {
  change_level(site, change);
  account& owner = state_.accounts[site];
  device_slices& device = kept_.devices[owner.device];
  for (std::uint32_t slice = device.current + 1; slice-- > 0;) {
    if (device.slices[slice].reached.time < which.born) return;
    const bool is_open = slice == device.current;
    (is_open ? owner.sliced.saved_at_high : kept_.sites[owner.sliced.row].at_high[slice]) += change;
    device.slices[slice].high += change;
  }
}

[[gnu::noinline]] void time_slices::withdraw(block& chunk) {
  if (chunk.born == 0) return;
  change_since_birth(chunk, chunk.site, -chunk.bytes);
  if (chunk.group != 0) groups_.forget(chunk);
  device_slices& device = kept_.devices[state_.accounts[chunk.site].device];
  if (device.peak_time >= chunk.born) {
    const time_slice& highest = *std::ranges::max_element(
        std::span(device.slices).first(device.current + 1), {}, &time_slice::high);
    device.peak = highest.high;
    device.peak_time = highest.reached.time;
  }
}

[[gnu::noinline]] void time_slices::move_to_site(const block& moved, account_id site) {
  if (moved.born == 0) return;
  change_since_birth(moved, moved.site, -moved.bytes);
  change_since_birth(moved, site, moved.bytes);
  regrowths_[state_.accounts[site].device].note_label(moved, site);
}

void time_slices::count_launch() {
  if (state_.clock.counts_launches == 0) ++kept_.uncounted_calls;
  ++launches_.so_far;
  launches_.latest_time = now();
}

// A step is taken to use the blocks that are live in it, as a kernel does.
void time_slices::count_step_edge(events::step edge) {
  if (edge == events::step::begins) ++kept_.steps_begun;
  if (edge == events::step::ends) {
    kept_.steps_end = launches_.latest_time = now() + 1;
  } else if (state_.setup_taken == 0) {
    kept_.steps_begin = now();
  }
}

void time_slices::set_role(block& live, const events::tensor& found) {
  if (live.born == 0) return;
  note_high(kept_.devices[state_.accounts[live.site].device]);
  if (live.group != 0) groups_.forget(live);
  groups_.join(live, state_.accounts[live.site].device, found.role, found.module);
}

void time_slices::note(const events::kernel_stack& needed) {
  device_slices& device = kept_.devices[needed.device];
  if (needed.bytes_of_a_thread <= device.stack_of_a_thread) return;
  device.stack_of_a_thread = needed.bytes_of_a_thread;
  device.stack_of_all_threads = needed.bytes_of_all_threads;
  device.stack_kernel.set(needed.kernel);
}

}  // namespace vramledger
