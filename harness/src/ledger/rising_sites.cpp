#include "ledger/rising_sites.hpp"

#include <algorithm>

namespace vramledger {
namespace {

using stretch_span = std::span<const turn_stretch>;

constexpr std::int64_t smallest_pile = 4;
constexpr std::int64_t growth_between_looks = 4;
// Of a large pile, only this many of the oldest and of the newest blocks are given out.
constexpr std::ptrdiff_t blocks_at_each_end = 64;

std::int64_t fewest_blocks_in(stretch_span stretches) {
  return std::ranges::min(stretches, {}, &turn_stretch::fewest_blocks).fewest_blocks;
}

// The fewest blocks in the last third, if the fewest rise from each third to the next. Otherwise 0.
std::int64_t blocks_if_rising(stretch_span stretches) {
  const std::size_t third = stretches.size() / 3;
  if (third == 0) return 0;
  const std::int64_t first = fewest_blocks_in(stretches.first(stretches.size() - 2 * third));
  const std::int64_t middle = fewest_blocks_in(stretches.last(2 * third).first(third));
  const std::int64_t last = fewest_blocks_in(stretches.last(third));
  return first < middle && middle < last ? last : 0;
}

// A pile may begin late. It must then pass all that the site has held before, or each forward pass
// through a model's layers would be one.
std::int64_t blocks_piled_in(stretch_span stretches) {
  constexpr std::size_t latest = 6;
  const std::int64_t over_all = blocks_if_rising(stretches);
  if (over_all > 0 || stretches.size() <= latest) return over_all;
  const std::int64_t lately = blocks_if_rising(stretches.last(latest));
  const stretch_span earlier = stretches.first(stretches.size() - latest);
  return lately > std::ranges::max(earlier, {}, &turn_stretch::most_blocks).most_blocks ? lately
                                                                                        : 0;
}

}  // namespace

site_keeper* rising_sites::keeper_of(account_id site) {
  const auto keepers = state_.sliced.keepers.rows();
  const auto found = std::ranges::find(keepers, site, &site_keeper::site);
  return found != keepers.end() ? &*found : nullptr;
}

[[gnu::cold, gnu::noinline]] void rising_sites::review(account_id site) {
  const account& owner = state_.accounts[site];
  if (!is_started_ || !counts_bytes(owner.measure) || is_set_aside(owner.role) ||
      owner.suppressed != 0)
    return;
  const turn_timeline& turns = state_.timelines[owner.timeline];
  const stretch_span stretches(turns.stretches.data(), turns.used);
  if (const std::int64_t blocks = blocks_piled_in(stretches); blocks > 0) {
    pile& rising = piles_[site];
    rising.blocks = blocks;
    const bool is_early = state_.clock.kernels[clock_state::framework_steps].launches <= 1;
    if (std::exchange(rising.is_before_training, is_early) != is_early) rising.given_out = 0;
    // A model that is copied to the device takes its blocks from a pool in one turn.
    const bool may_be_a_loop = turns.turns >= smallest_pile || owner.measure != gauge::pooled;
    has_new_pile_ |=
        may_be_a_loop && blocks >= std::max(smallest_pile, growth_between_looks * rising.given_out);
    return;
  }
  // If the pile is gone, the next one may have another keeper.
  const auto known = piles_.find(site);
  if (known != piles_.end() && 2 * stretches.back().fewest_blocks < known->second.blocks)
    piles_.erase(known);
}

bool rising_sites::is_due(account_id site, const pile& rising, bool is_ending) {
  const clock_state& clock = state_.clock;
  const account& owner = state_.accounts[site];
  const bool has_launched = clock.kernels.size() > clock_state::first_kernel;
  const bool is_one_burst = has_launched && state_.timelines[owner.timeline].turns < several_blocks;
  // That was the model, its first pass, or the optimizer's state.
  const bool is_setup =
      rising.is_before_training && clock.kernels[clock_state::framework_steps].launches > 0;
  if (is_one_burst || is_setup || owner.blocks < std::max(rising.blocks, several_blocks))
    return false;
  // The lines of one loop pile up together, so those that are nearly due come along.
  if (!is_ending) return 2 * rising.blocks > growth_between_looks * rising.given_out;
  const site_keeper* keeper = keeper_of(site);
  return rising.given_out == 0 || keeper == nullptr || keeper->path.view().empty();
}

std::vector<piled_block> rising_sites::take_piles(bool is_ending) {
  if (!std::exchange(has_new_pile_, false) && !is_ending) return {};
  std::map<account_id, std::vector<const block*>> blocks_by_site;
  for (auto& [site, rising] : piles_) {
    if (!is_due(site, rising, is_ending)) continue;
    rising.given_out = rising.blocks;
    blocks_by_site[site];
  }
  if (blocks_by_site.empty()) return {};
  live_.each([&](const block& live) {
    if (const auto wanted = blocks_by_site.find(live.site); wanted != blocks_by_site.end())
      wanted->second.push_back(&live);
  });

  std::vector<piled_block> given;
  for (auto& [site, blocks] : blocks_by_site) {
    std::ranges::sort(blocks, {}, &block::acquired_at);
    for (std::ptrdiff_t age = 0; age < std::ssize(blocks); ++age) {
      if (age >= blocks_at_each_end && age < std::ssize(blocks) - blocks_at_each_end) continue;
      if (state_.sliced.groups[blocks[age]->group].role == tensor_role::workspaces) continue;
      given.push_back({.pile = site,
                       .is_old = age < piles_[site].blocks,
                       .address = blocks[age]->address,
                       .bytes = blocks[age]->bytes});
    }
  }
  return given;
}

void rising_sites::note(const events::keeper& found) {
  const auto rising = piles_.find(found.pile);
  if (rising == piles_.end()) return;
  site_keeper keeper{.site = found.pile,
                     .piled_blocks = rising->second.blocks,
                     .view_bytes = found.view_bytes,
                     .viewed_bytes = found.viewed_bytes,
                     .bytes_in_use = found.bytes_in_use,
                     .how = found.how,
                     .is_before_training = rising->second.is_before_training};
  keeper.path.set(found.path);
  auto& keepers = state_.sliced.keepers;
  const auto is_unused = [](const site_keeper& each) { return each.path.view().empty(); };
  if (site_keeper* known = keeper_of(found.pile)) {
    *known = keeper;
  } else if (const auto unused = std::ranges::find_if(keepers.rows(), is_unused);
             unused != keepers.rows().end()) {
    *unused = keeper;
  } else if (keepers.room() > 0) {
    keepers.append(storage_, keeper);
  }
}

}  // namespace vramledger
