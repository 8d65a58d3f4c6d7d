#include "measure/summary/joined_accounts.hpp"

#include <algorithm>
#include <map>

#include "common/known/libraries.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

// The figures in a damaged ledger file may be anything, and must not overflow.
void add_wrapping(std::int64_t& sum, std::int64_t part) {
  __builtin_add_overflow(sum, part, &sum);
}

std::int64_t level_at_gauge_peak(const account& each, const device_state& device) {
  if (each.kind != account_kind::site) return 0;
  const bool moved_since_peak = each.peaks_seen == device.peaks_set[index_of(each.measure)];
  return moved_since_peak ? each.at_gauge_peak : each.level;
}

}  // namespace

void absorb(joined_account& whole, const joined_account& other, const clock_state& clock) {
  whole.timelines.insert(whole.timelines.end(), other.timelines.begin(), other.timelines.end());
  account& sum = whole.sum;
  const account& part = other.sum;
  for (const auto level : {&account::level, &account::setup, &account::reclaimed, &account::blocks,
                           &account::blocks_made, &account::at_gauge_peak})
    add_wrapping(sum.*level, part.*level);
  sum.peak = std::max({sum.peak, part.peak, sum.level, sum.setup, sum.at_gauge_peak});
  for (std::uint32_t bucket = 0; bucket <= clock.current; ++bucket) {
    add_wrapping(sum.lows[bucket], part.lows[bucket]);
    sum.peak = std::max(sum.peak, sum.lows[bucket]);
  }
  sum.most_blocks = std::max({sum.most_blocks, part.most_blocks, sum.blocks});
  sum.block_bytes = part.block_bytes;
}

joined_ranges join_ranges(const range_table& rows) {
  joined_ranges joined{.ranges = {{}}, .by_row = {0}};
  std::map<std::pair<std::size_t, std::string>, std::size_t> children;
  for (range_id row = 1; row < rows.nodes.size(); ++row) {
    const std::size_t parent = joined.by_row[rows.nodes[row].parent];
    const std::string name = stored_form_of(rows.shown_name(row));
    const auto [child, is_new] = children.try_emplace({parent, name}, joined.ranges.size());
    if (is_new)
      joined.ranges.push_back({parent == 0 ? name : joined.ranges[parent].path + "/" + name});
    joined.by_row.push_back(child->second);
    joined_ranges::range& range = joined.ranges[child->second];
    add_wrapping(range.calls, rows.nodes[row].calls);
    range.belongs_to_library |= rows.nodes[row].belongs_to_library != 0 ||
                                joined.ranges[parent].belongs_to_library ||
                                begins_with_any(name, library_range_prefixes);
  }
  return joined;
}

std::vector<joined_account> join_accounts(const ledger_state& state, const joined_ranges& ranges,
                                          device_id device) {
  const auto identity_of = [&](const account& each) {
    return std::tuple(each.kind, ranges.by_row[each.range], each.measure, each.role,
                      each.suppressed, each.stack, state.texts[each.name], state.texts[each.place]);
  };
  std::vector<joined_account> joined;
  std::map<decltype(identity_of(account{})), std::size_t> indices;
  for (account_id id = 1; id < state.accounts.size(); ++id) {
    account each = state.accounts[id];
    const bool is_total = each.kind != account_kind::site && each.range == root_range;
    if (each.device != device || is_total) continue;

    each.at_gauge_peak = level_at_gauge_peak(each, state.devices[device]);
    const auto [known, is_new] = indices.try_emplace(identity_of(each), joined.size());
    joined_account alone{.sum = each, .range = ranges.by_row[each.range]};
    if (each.timeline != 0) alone.timelines = {&state.timelines[each.timeline]};
    if (is_new) {
      joined.push_back(std::move(alone));
    } else {
      absorb(joined[known->second], alone, state.clock);
    }
  }
  return joined;
}

}  // namespace vramledger
