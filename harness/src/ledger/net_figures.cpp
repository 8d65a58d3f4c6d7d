// The part of `accounts` that keeps each gauge net of what is set aside.
//
// That a block is a pool's memory often shows only at the pool's next report. So a net peak is not
// taken when the level rises, but just before it falls.

#include <algorithm>

#include "ledger/accounts.hpp"

namespace vramledger {

// A peak that is still being set may be about to lose a block.
std::int64_t accounts::settled_peak(const device_state& device, gauge measure) const {
  const account& total = state_.accounts[device.totals[index_of(measure)]];
  return total.level == total.peak ? device.peak_before_climb[index_of(measure)] : total.peak;
}

[[gnu::cold, gnu::noinline]] void accounts::open_net_figures(device_state& device) {
  has_net_figures_ = true;
  const auto open_copy = [this](account_id of, std::int64_t peak) {
    const account_id id = open_copy_of(of);
    state_.accounts[id].peak = peak;
    return id;
  };
  for (const gauge measure : all_gauges) {
    if (!counts_bytes(measure)) continue;
    const std::size_t net = device_state::net_index_of(measure);
    device.totals[net] = open_copy(device.totals[index_of(measure)], settled_peak(device, measure));
    device.highs[net] = device.highs[index_of(measure)];
  }
  device.net_taken_measured =
      open_copy(device.taken_measured, settled_peak(device, gauge::measured));
  device.net_taken_exact = open_copy(device.taken_exact, settled_peak(device, gauge::allocated));
}

[[gnu::noinline]] void accounts::set_aside(device_id id, gauge measure, std::int64_t change) {
  device_state& device = state_.devices[id];
  if (!device.has_net_figures()) open_net_figures(device);
  device.set_aside[index_of(measure)] += change;
}

void accounts::set_aside_since_acquired(device_id id, gauge measure, std::int64_t bytes) {
  set_aside(id, measure, bytes);
  follow(state_.devices[id], measure, net_move::correction);
}

void accounts::uncount_since_acquired(account_id site, std::int64_t bytes) {
  const account& source = state_.accounts[site];
  device_state& device = state_.devices[source.device];
  account& total = state_.accounts[device.totals[index_of(source.measure)]];
  const std::int64_t settled = settled_peak(device, source.measure);
  for (account_id id = site; id != no_account; id = state_.accounts[id].parent) {
    account& each = state_.accounts[id];
    if (each.peak == each.level) each.peak -= bytes;
    move(id, -bytes, false);
  }
  total.peak = std::max(total.peak, settled);
  follow(device, source.measure, net_move::correction);
}

void accounts::move_net(account_id id, std::int64_t level, net_move how) {
  account& net = state_.accounts[id];
  if (level == net.level) return;
  const bool was_a_peak = level < net.level && how != net_move::correction;
  const std::int64_t peak = was_a_peak ? std::max(net.peak, net.level) : net.peak;
  move(id, level - net.level, how == net_move::reclaimed);
  net.peak = peak;
}

[[gnu::noinline]] void accounts::follow(device_state& device, gauge measure, net_move how) {
  if (!counts_bytes(measure) || !device.has_net_figures()) return;
  const auto net_level_of = [&](gauge which) {
    return state_.accounts[device.totals[device_state::net_index_of(which)]].level;
  };
  const std::size_t net = device_state::net_index_of(measure);
  const std::int64_t level =
      state_.accounts[device.totals[index_of(measure)]].level - device.set_aside[index_of(measure)];
  if (level < net_level_of(measure) && how != net_move::correction) {
    std::int64_t& high = device.highs[net][state_.clock.current];
    high = std::max(high, net_level_of(measure));
  }
  const account& before = state_.accounts[device.totals[net]];
  if (device.keeps_shares_of_net_peak(measure) && level > std::max(before.level, before.peak))
    ++device.peaks_set[index_of(measure)];
  move_net(device.totals[net], level, how);
  const std::int64_t besides = net_level_of(gauge::managed) + net_level_of(gauge::pooled);
  move_net(device.net_taken_exact, net_level_of(gauge::allocated) + besides, how);
  move_net(device.net_taken_measured, net_level_of(gauge::measured) + besides, how);
}

[[gnu::noinline]] void accounts::close_net_highs() {
  for (device_state& device : state_.devices.rows()) {
    for (std::size_t net = gauge_count; device.has_net_figures() && net < 2 * gauge_count; ++net) {
      std::int64_t& high = device.highs[net][state_.clock.current];
      high = std::max(high, state_.accounts[device.totals[net]].level);
    }
  }
}

}  // namespace vramledger
