#include "summary/pool_figures.hpp"

#include <algorithm>
#include <map>

#include "support/text.hpp"

namespace vramledger {
namespace {

// A pool that reports only its total, or takes each block from the driver, holds nothing we know
// of.
void add_levels(pool_split& split, pool_levels levels) {
  const auto live = static_cast<double>(levels.live);
  split.live += live;
  split.idle += std::max(0.0, static_cast<double>(levels.held) - live);
}

net_figures net_figures_of(const ledger_state& state, const device_state& device,
                           const account_reader& reader) {
  net_figures net{.taken_exact = reader.figures_of(state.accounts[device.net_taken_exact])};
  if (device.knows(gauge::measured))
    net.taken_measured = reader.figures_of(state.accounts[device.net_taken_measured]);
  for (const gauge measure : all_gauges) {
    if (!counts_bytes(measure) || !device.knows(measure)) continue;
    const std::size_t index = device_state::net_index_of(measure);
    net.gauges[measure] = reader.figures_of(state.accounts[device.totals[index]]);
    net.gauges[measure][number::step_peak] = reader.step_peak_of(device.highs[index]);
  }
  return net;
}

}  // namespace

void add_pools(measurement& result, const ledger_state& state, device_id device,
               const account_reader& reader) {
  std::map<std::string, pool_figures> by_name;
  bool is_any_blind = false;
  for (const pool_row& row : state.pools.rows()) {
    if (row.device != device) continue;
    is_any_blind = is_any_blind || is_blind(row);
    if (is_blind(row)) continue;
    const std::string name = stored_form_of(state.texts[row.name]);
    pool_figures& pool = by_name.try_emplace(name, pool_figures{name}).first->second;
    pool.is_a_frameworks = row.found == pool_memory::announced;
    add_levels(pool.at_peak, row.at_peak);
    pool.most_held += static_cast<double>(row.most_held);
    if (state.refused.happened == 0 || state.refused.device != device) continue;
    add_levels(pool.at_refusal ? *pool.at_refusal : pool.at_refusal.emplace(), row.at_refusal);
  }
  for (auto& [name, pool] : by_name) result.pools.push_back(std::move(pool));
  // The memory of a blind pool is all that would show a leak in it, so it stays gated.
  if (state.devices[device].has_net_figures() && !is_any_blind)
    result.net = net_figures_of(state, state.devices[device], reader);
}

}  // namespace vramledger
