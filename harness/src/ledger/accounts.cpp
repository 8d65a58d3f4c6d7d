#include "ledger/accounts.hpp"

#include <span>

#include "base/hash.hpp"

namespace vramledger {
namespace {

// Kept back for every device's gauges and catch-all sites, and for one deepest chain of ranges.
constexpr std::size_t reserved_accounts =
    limits::devices * (3 * gauge_count + 12) + limits::nesting + 2;

template <class Pick>
void halve(bucket_levels& levels, std::uint32_t lead, Pick pick) {
  for (std::uint32_t pair = 0; pair < step_clock::doubling / 2; ++pair) {
    levels[lead + pair] = pick(levels[lead + 2 * pair], levels[lead + 2 * pair + 1]);
  }
}

}  // namespace

accounts::accounts(ledger_state& state, const step_plan& plan) : state_(state) {
  state_.clock.start(plan);
  state_.account_count = 1;
}

account_id accounts::open(account_kind kind, device_id device, gauge measure, range_id range,
                          account_id parent) {
  account& opened = state_.accounts[state_.account_count];
  opened.kind = kind;
  opened.device = device;
  opened.measure = measure;
  opened.range = range;
  opened.parent = parent;
  return state_.account_count++;
}

device_id accounts::add_device() {
  const auto id = static_cast<device_id>(state_.device_count);
  device_state& device = state_.devices.at(id);
  device.taken_exact = open(account_kind::sum, id, gauge::allocated, root_range, no_account);
  device.taken_measured = open(account_kind::sum, id, gauge::measured, root_range, no_account);
  for (std::size_t index = 0; index < gauge_count; ++index) {
    device.totals[index] =
        open(account_kind::range, id, static_cast<gauge>(index), root_range, no_account);
  }
  ++state_.device_count;
  return id;
}

account_id accounts::range_account(device_id device, gauge measure, range_id range) {
  if (range == root_range) return state_.devices[device].totals[index_of(measure)];
  const std::uint64_t key =
      (std::uint64_t{range} * limits::devices + device) * gauge_count + index_of(measure);
  if (const auto found = ranges_.find(key); found != ranges_.end()) return found->second;
  const account_id parent = range_account(device, measure, state_.ranges[range].parent);
  return ranges_[key] = open(account_kind::range, device, measure, range, parent);
}

account_id accounts::site(const site_key& key) {
  const bool suppressed = key.suppressed || state_.ranges[key.range].suppressed != 0;
  const auto hash_of = [&](const site_key& part) {
    std::uint64_t hash = mix(mix(stable_hash(part.name), part.call_stack), stable_hash(part.place));
    hash = mix(mix(hash, part.range), part.device);
    return mix(mix(mix(hash, index_of(part.measure)), static_cast<std::uint64_t>(part.role)),
               suppressed ? 1 : 0);
  };
  if (const auto found = sites_.find(hash_of(key)); found != sites_.end()) return found->second;

  site_key kept = key;
  if (state_.account_count + reserved_accounts > limits::accounts) {
    state_.folded = 1;
    kept = {.device = key.device, .measure = key.measure, .name = "(other blocks)"};
    if (!is_exact(key.measure)) kept.role = key.role;
    if (const auto found = sites_.find(hash_of(kept)); found != sites_.end()) return found->second;
  }
  // Sites of `measured` only explain its level, which readings set.
  const bool adds_up = !suppressed && is_exact(kept.measure);
  const account_id parent =
      adds_up ? range_account(kept.device, kept.measure, kept.range) : no_account;
  const account_id id = open(account_kind::site, kept.device, kept.measure, kept.range, parent);
  account& opened = state_.accounts[id];
  opened.role = kept.role;
  opened.name = state_.texts.add(kept.name.substr(0, limits::name_bytes));
  opened.place = state_.texts.add(kept.place.substr(0, limits::name_bytes));
  opened.suppressed = suppressed ? 1 : 0;
  return sites_[hash_of(kept)] = id;
}

inline void accounts::move(account_id id, std::int64_t change, bool reclaimed) {
  account& moved = state_.accounts[id];
  moved.level += change;
  moved.peak = std::max(moved.peak, moved.level);
  if (reclaimed) moved.reclaimed -= change;
  if (moved.changed == 0) {
    moved.changed = 1;
    changed_.push_back(id);
  }
}

void accounts::add(account_id first, std::int64_t change, bool reclaimed) {
  if (change == 0) return;
  account& source = state_.accounts[first];
  device_state& device = state_.devices[source.device];
  const std::size_t index = index_of(source.measure);
  if (source.peaks_seen != device.peaks_set[index]) {
    source.peaks_seen = device.peaks_set[index];
    source.at_gauge_peak = source.level;
  }
  const account& total = state_.accounts[device.totals[index]];
  const std::int64_t peak_before = total.peak;
  const std::int64_t level_before = total.level;
  for (account_id id = first; id != no_account; id = state_.accounts[id].parent) {
    move(id, change, reclaimed);
  }
  if (total.level == level_before) return;

  if (total.peak > peak_before) ++device.peaks_set[index];
  std::int64_t& high = device.highs[index][state_.clock.current];
  high = std::max(high, total.level);
  const bool is_managed = source.measure == gauge::managed;
  if (is_managed || source.measure == gauge::allocated) move(device.taken_exact, change, reclaimed);
  if (is_managed || source.measure == gauge::measured)
    move(device.taken_measured, change, reclaimed);
}

void accounts::take_setup() {
  if (state_.setup_taken != 0) return;
  for (account& each : std::span(state_.accounts).first(state_.account_count))
    each.setup = each.level;
  state_.setup_taken = 1;
}

void accounts::make_room() {
  step_clock& clock = state_.clock;
  const step_clock::turn turn = clock.make_room();
  if (turn == step_clock::turn::none) return;
  const auto devices = std::span(state_.devices).first(state_.device_count);
  if (turn == step_clock::turn::halved) {
    for (account& each : std::span(state_.accounts).first(state_.account_count)) {
      halve(each.lows, clock.lead, std::ranges::min);
    }
    for (device_state& device : devices) {
      for (bucket_levels& highs : device.highs) halve(highs, clock.lead, std::ranges::max);
    }
  }
  for (device_state& device : devices) {
    for (std::size_t index = 0; index < gauge_count; ++index) {
      device.highs[index][clock.current] = state_.accounts[device.totals[index]].level;
    }
  }
}

void accounts::begin_step() {
  take_setup();
  make_room();
}

void accounts::end_step() {
  make_room();  // steps that overlap end twice with no beginning between
  const std::uint32_t bucket = state_.clock.current;
  if (state_.clock.bucket_is_empty()) {
    for (account& each : std::span(state_.accounts).first(state_.account_count))
      each.lows[bucket] = each.level;
  }
  for (const account_id id : changed_) {
    account& each = state_.accounts[id];
    each.lows[bucket] = std::min(each.lows[bucket], each.level);
    each.changed = 0;
  }
  changed_.clear();
  ++state_.clock.steps;
}

}  // namespace vramledger
