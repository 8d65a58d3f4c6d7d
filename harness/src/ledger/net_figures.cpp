// The part of `accounts` that keeps the net figures, which leave out what is set aside.
//
// Often a block is known to be a pool's chunk only when the pool next reports. So a net peak is not
// taken when the level rises, but just before it falls.

#include <algorithm>

#include "ledger/accounts.hpp"

namespace vramledger {

// The gauge's peak without its current climb, whose latest block may yet prove to be a chunk.
std::int64_t accounts::settled_peak(const device_state& device, gauge measure) const {
  const account& total = state_.accounts[device.totals[index_of(measure)]];
  return total.level == total.peak ? device.previous_peak[index_of(measure)] : total.peak;
}

[[gnu::cold, gnu::noinline]] void accounts::open_net_figures(device_state& device) {
  has_net_figures_ = true;
  const auto open_copy = [this](account_id original, std::int64_t peak) {
    const account_id id = open_copy_of(original);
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
  update_net(state_.devices[id], measure, change_kind::correction);
}

void accounts::uncount_since_acquired(account_id site, std::int64_t bytes) {
  const account& source = state_.accounts[site];
  device_state& device = state_.devices[source.device];
  account& total = state_.accounts[device.totals[index_of(source.measure)]];
  const std::int64_t settled = settled_peak(device, source.measure);
  for (account_id id = site; id != no_account; id = state_.accounts[id].parent) {
    account& each = state_.accounts[id];
    if (each.peak == each.level) each.peak -= bytes;
    move(id, -bytes, change_kind::normal);
  }
  total.peak = std::max(total.peak, settled);
  update_net(device, source.measure, change_kind::correction);
}

void accounts::move_net(account_id id, std::int64_t level, change_kind kind) {
  account& net = state_.accounts[id];
  if (level == net.level) return;
  const bool was_a_peak = level < net.level && kind != change_kind::correction;
  const std::int64_t peak = was_a_peak ? std::max(net.peak, net.level) : net.peak;
  move(id, level - net.level, kind);
  net.peak = peak;
}

[[gnu::noinline]] void accounts::update_net(device_state& device, gauge measure, change_kind kind) {
  if (!counts_bytes(measure) || !device.has_net_figures()) return;
  const auto net_level_of = [&](gauge which) {
    return state_.accounts[device.totals[device_state::net_index_of(which)]].level;
  };
  const std::size_t net = device_state::net_index_of(measure);
  const std::int64_t level =
      state_.accounts[device.totals[index_of(measure)]].level - device.set_aside[index_of(measure)];
  if (level < net_level_of(measure) && kind != change_kind::correction) {
    std::int64_t& high = device.highs[net][state_.clock.current];
    high = std::max(high, net_level_of(measure));
  }
  const account& before = state_.accounts[device.totals[net]];
  if (device.tracks_net_peak(measure) && level > std::max(before.level, before.peak))
    ++device.peaks_set[index_of(measure)];
  move_net(device.totals[net], level, kind);
  const std::int64_t managed_and_pooled =
      net_level_of(gauge::managed) + net_level_of(gauge::pooled);
  move_net(device.net_taken_exact, net_level_of(gauge::allocated) + managed_and_pooled, kind);
  move_net(device.net_taken_measured, net_level_of(gauge::measured) + managed_and_pooled, kind);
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
