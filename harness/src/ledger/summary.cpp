#include "ledger/summary.hpp"

#include <algorithm>
#include <span>

#include "ledger/ledger.hpp"

namespace vramledger {
namespace {

void apply_growth_rule(const bucket_levels& lows, const growth_windows& windows, figures& result) {
  std::array<double, 3> lowest{};
  for (std::size_t window = 0; window < lowest.size(); ++window) {
    lowest[window] = static_cast<double>(*std::min_element(
        lows.begin() + windows.edges[window], lows.begin() + windows.edges[window + 1]));
  }
  const auto [smaller, larger] = std::minmax({lowest[1] - lowest[0], lowest[2] - lowest[1]});
  result[number::steady] = lowest[2];
  result[number::growth] = std::max(0.0, smaller / static_cast<double>(windows.length));
  if (smaller <= 0) {
    result.late_rise = std::max(0.0, std::min(larger, lowest[2] - lowest[0]));
    return;
  }
  std::uint32_t rises = 0;
  for (std::uint32_t bucket = windows.edges[0] + 1; bucket < windows.edges[3]; ++bucket) {
    if (lows[bucket] > lows[bucket - 1]) ++rises;
  }
  result.uneven = 2 * rises < windows.edges[3] - windows.edges[0];
}

class summarizer {
 public:
  explicit summarizer(const ledger_state& state) : state_(state), windows_(state.clock.windows()) {}

  [[nodiscard]] std::int64_t window() const { return windows_ ? windows_->length : 0; }

  [[nodiscard]] figures of(account_id id) const {
    const account& source = state_.accounts[id];
    figures result;
    if (state_.setup_taken != 0) result[number::setup] = static_cast<double>(source.setup);
    result[number::peak] = static_cast<double>(source.peak);
    result[number::left] =
        static_cast<double>(source.level) + static_cast<double>(source.reclaimed);
    if (windows_) apply_growth_rule(source.lows, *windows_, result);
    return result;
  }

  [[nodiscard]] block_group group_of(account_id id, const std::string& range) const {
    const account& site = state_.accounts[id];
    const bool moved_since_peak =
        site.peaks_seen == state_.devices[site.device].peaks_set[index_of(site.measure)];
    return {.range = range,
            .name = std::string(state_.texts[site.name]),
            .place = std::string(state_.texts[site.place]),
            .measure = site.measure,
            .role = site.role,
            .suppressed = site.suppressed != 0,
            .bytes = of(id),
            .at_peak = static_cast<double>(moved_since_peak ? site.at_gauge_peak : site.level),
            .blocks_left = site.blocks,
            .most_blocks = site.most_blocks,
            .block_bytes = site.block_bytes};
  }

  [[nodiscard]] std::vector<timeline_point> timeline_of(const device_state& device,
                                                        gauge measure) const {
    const step_clock& clock = state_.clock;
    const bucket_levels& lows = state_.accounts[device.totals[index_of(measure)]].lows;
    std::vector<timeline_point> points;
    for (std::uint32_t bucket = 0; bucket < clock.used_buckets(); ++bucket) {
      const timeline_point point{std::min(clock.ends[bucket], clock.steps), lows[bucket],
                                 device.highs[index_of(measure)][bucket]};
      if (!points.empty() && points.back().low == point.low && points.back().high == point.high) {
        points.pop_back();
      }
      points.push_back(point);
    }
    return points;
  }

 private:
  const ledger_state& state_;
  std::optional<growth_windows> windows_;
};

bool is_empty(const block_group& group) {
  const auto is_zero = [](const figure& value) { return value.value_or(0) == 0; };
  return group.at_peak == 0 && std::ranges::all_of(group.bytes.values, is_zero);
}

void add_device_figures(const ledger_state& state, device_id id, const site_namer& name_site,
                        measurement& result) {
  const summarizer figures(state);
  const device_state& device = state.devices[id];
  for (std::size_t index = 0; index < gauge_count; ++index) {
    const auto measure = static_cast<gauge>(index);
    if (!is_known(device, measure)) continue;
    result.gauges[measure] = figures.of(device.totals[index]);
    if (counts_bytes(measure) && state.clock.steps > 0 && result[measure][number::peak] > 0) {
      result.timeline[measure] = figures.timeline_of(device, measure);
    }
  }
  result.taken_exact = figures.of(device.taken_exact);
  if (is_known(device, gauge::measured)) {
    result.taken_measured = figures.of(device.taken_measured);
    result.context = static_cast<double>(device.context_bytes);
  }
  for (account_id each = 1; each < state.account_count; ++each) {
    const account& source = state.accounts[each];
    if (source.device != id || !is_known(device, source.measure)) continue;
    if (source.kind == account_kind::range && source.range != root_range) {
      result.ranges[source.range].gauges[source.measure] = figures.of(each);
    } else if (source.kind == account_kind::site) {
      block_group group = figures.group_of(each, result.ranges[source.range].path);
      if (is_empty(group)) continue;
      if (name_site) name_site(each, group);
      result.blocks.push_back(std::move(group));
    }
  }
}

}  // namespace

measurement summarize(const ledger_state& state, std::optional<device_id> device,
                      const site_namer& name_site) {
  measurement result;
  result.steps = state.clock.steps;
  result.warmup = state.clock.steps == 0 ? 0 : state.clock.warmup();
  result.window = summarizer(state).window();
  for (range_id range = 0; range < state.range_count; ++range) {
    result.ranges.push_back({path_of(state, range), state.ranges[range].calls, {}});
  }
  if (device) add_device_figures(state, *device, name_site, result);

  result.ranges.erase(result.ranges.begin());
  // With the slash first in the order, each range is followed at once by those below it.
  const auto slash_first = [](char letter) {
    return letter == '/' ? -1 : static_cast<unsigned char>(letter);
  };
  std::ranges::sort(result.ranges, [&](const range_figures& left, const range_figures& right) {
    return std::ranges::lexicographical_compare(left.path, right.path, {}, slash_first,
                                                slash_first);
  });
  return result;
}

bool is_sound(const ledger_state& state) {
  if (!state.clock.is_sound() || state.range_count == 0 || state.range_count > limits::ranges ||
      state.account_count > limits::accounts || state.device_count > limits::devices) {
    return false;
  }
  for (range_id range = 1; range < state.range_count; ++range) {
    const range_node& node = state.ranges[range];
    if (node.parent >= range || node.depth > limits::nesting ||
        node.depth != state.ranges[node.parent].depth + 1)
      return false;
  }
  const auto exists = [&](account_id id) { return id < state.account_count; };
  const auto sound_device = [&](const device_state& device) {
    return std::ranges::all_of(device.totals, exists) && exists(device.taken_exact) &&
           exists(device.taken_measured);
  };
  const auto sound_account = [&](const account& each) {
    return each.range < state.range_count && each.device < limits::devices &&
           index_of(each.measure) < gauge_count && each.role <= block_role::driver;
  };
  return std::ranges::all_of(std::span(state.devices).first(state.device_count), sound_device) &&
         std::ranges::all_of(std::span(state.accounts).first(state.account_count), sound_account);
}

}  // namespace vramledger
