#include "ledger/sites.hpp"

#include "common/base/hash.hpp"

namespace vramledger {
namespace {

// When the tables are nearly full, this much is still needed: every device's totals and catch-all
// sites, and the deepest chain of ranges that one more site can open.
constexpr std::size_t catch_all_sites =
    limits::devices * 2 * (gauge_count + names_of(block_role{}).size());
constexpr std::size_t reserved_accounts =
    limits::devices * 2 * (gauge_count + 2) + catch_all_sites + limits::nesting + 1;
constexpr std::size_t reserved_texts = 8;

// Recursion gives one line many stacks, and they must not use up the accounts of other ranges.
// A program with no ranges has all its stacks in the root, which therefore has no such limit.
constexpr std::size_t most_stacks_in_range = 1024;

}  // namespace

std::size_t sites::key_hash::operator()(const site_key& key) const noexcept {
  const std::hash<std::string_view> hash_of_text;
  return hash_of_parts(key.range, key.stack, key.device, key.measure, key.role, key.suppressed,
                       hash_of_text(key.name), hash_of_text(key.place));
}

sites::sites(ledger_state& state, const range_table& ranges, table_storage& storage,
             accounts& all_accounts)
    : state_(state), ranges_(ranges), storage_(storage), accounts_(all_accounts) {}

site_key sites::key_of(account_id site) const {
  const account& opened = state_.accounts[site];
  return {.range = opened.range,
          .stack = opened.stack,
          .device = opened.device,
          .measure = opened.measure,
          .role = opened.role,
          .suppressed = opened.suppressed != 0,
          .name = state_.texts[opened.name],
          .place = state_.texts[opened.place],
          .is_borrowed = opened.is_borrowed != 0};
}

[[gnu::noinline]] account_id sites::find_or_open(site_key key) {
  key.name = stored_part_of(key.name);
  key.place = stored_part_of(key.place);
  auto known = by_key_.find(key);
  if (known == by_key_.end()) {
    key = within_limits(key);
    known = by_key_.find(key);
  }
  if (known == by_key_.end()) {
    const account_id site = open_site(key);
    known = by_key_.emplace(key_of(site), site).first;
  }
  recent_[key.stack % recent_.size()] = *known;
  return known->second;
}

// Returns `key`, or the key of a catch-all site if a limit has been reached.
site_key sites::within_limits(site_key key) {
  if (state_.accounts.room() < reserved_accounts || !state_.texts.has_room_for(reserved_texts)) {
    state_.ran_out.of_accounts = 1;
    return {.device = key.device,
            .measure = key.measure,
            .role = is_overhead(key.role) || is_set_aside(key.role) ? key.role : block_role::array,
            .suppressed = key.suppressed,
            .name = "(other blocks)"};
  }
  const bool is_limited =
      key.stack != no_stack && key.range != root_range && !is_overhead(key.role);
  if (is_limited && ++stacks_in_range_[key.range] > most_stacks_in_range) {
    key.stack = no_stack;
    if (key.name.empty()) key.name = "(other call sites)";
  }
  return key;
}

account_id sites::open_site(const site_key& key) {
  // Two kinds of site do not add to their gauge. Those of `measured` only explain a level that the
  // readings set. The chunks of a nested pool would count twice in `pooled`.
  const bool is_nested_chunk = key.measure == gauge::pooled && key.role == block_role::pool;
  const bool adds_up = !key.suppressed && is_exact(key.measure) && !is_nested_chunk;
  // A borrowed range, or the range in which a cache happens to fill, depends on timing. Such blocks
  // therefore count in no range's peak.
  const range_id counts_in =
      key.is_borrowed || key.role == block_role::cache ? root_range : key.range;
  return accounts_.open(
      {.parent = adds_up ? range_account(key.device, key.measure, counts_in) : no_account,
       .range = key.range,
       .stack = key.stack,
       .name = state_.texts.add(storage_, key.name),
       .place = state_.texts.add(storage_, key.place),
       .kind = account_kind::site,
       .measure = key.measure,
       .role = key.role,
       .device = key.device,
       .suppressed = static_cast<std::uint8_t>(key.suppressed),
       .is_borrowed = static_cast<std::uint8_t>(key.is_borrowed)});
}

account_id sites::range_account(device_id device, gauge measure, range_id range) {
  if (range == root_range) return state_.devices[device].totals[index_of(measure)];
  const site_key key{.range = range, .device = device, .measure = measure};
  if (const auto known = range_accounts_.find(key); known != range_accounts_.end())
    return known->second;
  const account_id opened =
      accounts_.open({.parent = range_account(device, measure, ranges_.nodes[range].parent),
                      .range = range,
                      .kind = account_kind::range,
                      .measure = measure,
                      .device = device});
  return range_accounts_[key] = opened;
}

}  // namespace vramledger
