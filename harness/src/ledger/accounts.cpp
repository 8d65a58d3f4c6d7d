#include "ledger/accounts.hpp"

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>

namespace vramledger {
namespace {

// `pick(levels, first, last)` gives the level for each group of buckets.
template <class Pick>
void join_buckets(bucket_levels& levels, std::span<const std::uint32_t> lasts, Pick pick) {
  bucket_levels joined{};
  for (std::size_t group = 0; group < lasts.size(); ++group)
    joined[group] = pick(levels, group == 0 ? 0 : lasts[group - 1] + 1, lasts[group]);
  levels = joined;
}

}  // namespace

accounts::accounts(ledger_state& state, table_storage& storage) : state_(state), storage_(storage) {
  storage_.reserve(&state_, offsetof(ledger_state, terms));
  open({});  // so that no real account is `no_account`
}

[[gnu::cold, gnu::noinline]] void accounts::add_device() {
  const auto id = static_cast<device_id>(state_.devices.size());
  if (state_.devices.room() == 0) throw std::length_error("the program uses too many GPUs");
  device_state device{};
  device.taken_measured =
      open({.kind = account_kind::sum, .measure = gauge::measured, .device = id});
  for (const gauge measure : all_gauges) {
    device.totals[index_of(measure)] =
        open({.kind = account_kind::range, .measure = measure, .device = id});
  }
  device.taken_exact = device.totals[index_of(gauge::allocated)];
  state_.devices.append(storage_, device);
}

account_id accounts::open_copy_of(account_id original) {
  account copy = state_.accounts[original];
  copy.kind = account_kind::sum;
  const account_id id = open(copy);
  if (copy.changed != 0) changed_.push_back(id);
  return id;
}

// Until a device has managed memory, `taken_exact` is the account of `allocated` itself. That saves
// one update for each allocation.
[[gnu::noinline]] void accounts::add_managed(device_state& device, std::int64_t change,
                                             change_kind kind) {
  if (device.taken_exact == device.totals[index_of(gauge::allocated)])
    device.taken_exact = open_copy_of(device.taken_exact);
  move(device.taken_exact, change, kind);
  move(device.taken_measured, change, kind);
}

inline void accounts::save_level_at_peak(account& site, const device_state& device) {
  const std::uint64_t peaks_set = device.peaks_set[index_of(site.measure)];
  if (site.peaks_seen == peaks_set) return;
  site.peaks_seen = peaks_set;
  site.at_gauge_peak = site.level;
}

void accounts::add(account_id first, std::int64_t change, change_kind kind) {
  if (change == 0) return;
  account& source = state_.accounts[first];
  device_state& device = state_.devices[source.device];
  const std::size_t index = index_of(source.measure);
  save_level_at_peak(source, device);
  const account& total = state_.accounts[device.totals[index]];
  const std::int64_t peak_before = total.peak;
  const std::int64_t level_before = total.level;
  for (account_id id = first; id != no_account; id = state_.accounts[id].parent) {
    move(id, change, kind);
  }
  if (total.level == level_before) return;

  if (total.peak > peak_before) {
    if (!device.tracks_net_peak(source.measure)) ++device.peaks_set[index];
    if (level_before < peak_before) device.previous_peak[index] = peak_before;
  }
  if (change > 0) {
    std::int64_t& high = device.highs[index][state_.clock.current];
    high = std::max(high, total.level);
  }
  if (source.measure == gauge::allocated) {
    if (device.taken_exact != device.totals[index]) move(device.taken_exact, change, kind);
  } else if (source.measure == gauge::measured) {
    move(device.taken_measured, change, kind);
  } else if (source.measure == gauge::managed) {
    add_managed(device, change, kind);
  }
  if (has_net_figures_) [[unlikely]]
    update_net(device, source.measure, kind);
}

void accounts::transfer(account_id from, account_id to, std::int64_t bytes) {
  const auto is_ancestor = [this](account_id ancestor, account_id id) {
    while (id != no_account && id != ancestor) id = state_.accounts[id].parent;
    return id == ancestor;
  };
  for (const auto& [site, other, change] : {std::tuple(from, to, -bytes), {to, from, bytes}}) {
    save_level_at_peak(state_.accounts[site], state_.devices[state_.accounts[site].device]);
    for (account_id id = site; !is_ancestor(id, other); id = state_.accounts[id].parent)
      move(id, change, change_kind::normal);
  }
}

void accounts::lower_floor(device_id id, gauge measure, std::int64_t level, std::int64_t left_out) {
  const device_state& device = state_.devices[id];
  account& total = state_.accounts[device.totals[index_of(measure)]];
  total.floor = std::min(total.floor, level);
  if (!device.has_net_figures()) return;
  account& net = state_.accounts[device.totals[device_state::net_index_of(measure)]];
  net.floor = std::min(net.floor, level + left_out - device.set_aside[index_of(measure)]);
}

void accounts::take_setup() {
  if (state_.setup_taken != 0) return;
  for (account& each : state_.accounts.rows()) each.setup = each.level;
  state_.setup_taken = 1;
}

void accounts::start_highs() {
  for (device_state& device : state_.devices.rows()) {
    for (std::size_t index = 0; index < device.totals.size(); ++index) {
      device.highs[index][state_.clock.current] = state_.accounts[device.totals[index]].level;
    }
  }
}

void accounts::close_bucket(bool has_step_end) {
  if (has_net_figures_) close_net_highs();
  for (account& each : state_.accounts.rows()) {
    if (!has_step_end) each.lows[state_.clock.current] = each.floor;
    each.floor = each.level;
  }
  ++state_.clock.current;
  start_highs();
}

void accounts::join_buckets_up_to(std::span<const std::uint32_t> lasts) {
  std::array<bool, most_buckets> has_step_end{};
  for (std::uint32_t bucket = 0; bucket < state_.clock.current; ++bucket)
    has_step_end[bucket] = state_.clock.has_step_end(bucket);
  // Buckets in which a step ended take priority, so that a level inside a step is not mistaken for
  // a level between steps.
  const auto lowest = [&](const bucket_levels& lows, std::uint32_t first, std::uint32_t last) {
    std::pair best(!has_step_end[first], lows[first]);
    while (++first <= last) best = std::min(best, {!has_step_end[first], lows[first]});
    return best.second;
  };
  const auto highest = [](const bucket_levels& highs, std::uint32_t first, std::uint32_t last) {
    return *std::max_element(highs.begin() + first, highs.begin() + last + 1);
  };
  for (account& each : state_.accounts.rows()) join_buckets(each.lows, lasts, lowest);
  for (device_state& device : state_.devices.rows()) {
    for (bucket_levels& highs : device.highs) join_buckets(highs, lasts, highest);
  }
  state_.clock.current = static_cast<std::uint32_t>(lasts.size());
  start_highs();
}

void accounts::end_step(bool is_first_in_bucket) {
  if (has_net_figures_) close_net_highs();
  const std::uint32_t bucket = state_.clock.current;
  if (is_first_in_bucket) {
    for (account& each : state_.accounts.rows()) each.lows[bucket] = each.level;
  }
  for (const account_id id : changed_) {
    account& each = state_.accounts[id];
    each.lows[bucket] = std::min(each.lows[bucket], each.level);
    each.changed = 0;
  }
  changed_.clear();
}

}  // namespace vramledger
