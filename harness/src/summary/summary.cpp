#include "summary/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "summary/joined_accounts.hpp"
#include "support/text.hpp"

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

  [[nodiscard]] figures of(const account& source) const {
    figures result;
    if (state_.setup_taken != 0) result[number::setup] = static_cast<double>(source.setup);
    result[number::peak] = static_cast<double>(source.peak);
    result[number::left] =
        static_cast<double>(source.level) + static_cast<double>(source.reclaimed);
    if (windows_) apply_growth_rule(source.lows, *windows_, result);
    return result;
  }

  [[nodiscard]] block_group group_of(const account& site, const std::string& range) const {
    return {.range = range,
            .name = stored_form_of(is_overhead(site.role) ? title_of(site.role)
                                                          : state_.texts[site.name]),
            .place = stored_form_of(state_.texts[site.place]),
            .measure = site.measure,
            .role = site.role,
            .suppressed = site.suppressed != 0,
            .bytes = of(site),
            .at_peak = static_cast<double>(site.at_gauge_peak),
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

void add_gauges(measurement& result, const ledger_state& state, const device_state& device) {
  const summarizer figures(state);
  for (const gauge measure : all_gauges) {
    if (!device.knows(measure)) continue;
    result.gauges[measure] = figures.of(state.accounts[device.totals[index_of(measure)]]);
    if (counts_bytes(measure) && state.clock.steps > 0 && result[measure][number::peak] > 0) {
      result.timeline[measure] = figures.timeline_of(device, measure);
    }
  }
  result.taken_exact = figures.of(state.accounts[device.taken_exact]);
  if (device.knows(gauge::measured)) {
    result.taken_measured = figures.of(state.accounts[device.taken_measured]);
    result.context = static_cast<double>(device.context_bytes);
  }
}

void add_ranges_and_blocks(measurement& result, const ledger_state& state,
                           const std::vector<account>& accounts, const group_namer& name_group) {
  const summarizer figures(state);
  for (const account& each : accounts) {
    if (!result[each.measure].known()) continue;
    range_figures& range = result.ranges[each.range];
    if (each.kind != account_kind::site) {
      range.gauges[each.measure] = figures.of(each);
      continue;
    }
    block_group group = figures.group_of(each, range.path);
    if (is_empty(group)) continue;
    if (name_group && is_exact(each.measure)) name_group(each.stack, group);
    result.blocks.push_back(std::move(group));
  }
}

// With the slash first in the order, each range is followed at once by those below it.
bool comes_before(const range_figures& left, const range_figures& right) {
  const auto [in_left, in_right] = std::ranges::mismatch(left.path, right.path);
  if (in_right == right.path.end() || in_left == left.path.end())
    return in_right != right.path.end();
  const auto rank_of = [](char letter) {
    return letter == '/' ? -1 : static_cast<unsigned char>(letter);
  };
  return rank_of(*in_left) < rank_of(*in_right);
}

}  // namespace

measurement summarize(const ledger_state& state, const range_table& ranges,
                      std::optional<device_id> device, const group_namer& name_group) {
  measurement result;
  result.steps = state.clock.steps;
  result.warmup = state.clock.steps == 0 ? 0 : state.clock.warmup();
  result.window = summarizer(state).window();
  const joined_ranges joined = join_ranges(ranges);
  for (const joined_ranges::range& range : joined.ranges)
    result.ranges.push_back({range.path, range.calls});
  if (device) {
    add_gauges(result, state, state.devices[*device]);
    add_ranges_and_blocks(result, state, join_accounts(state, joined, *device), name_group);
  }
  result.ranges.erase(result.ranges.begin());  // the root, whose figures are the gauges
  std::ranges::sort(result.ranges, comes_before);
  return result;
}

void add_shortage_faults(measured_run& run, const shortages& ran_out) {
  if (ran_out.of_live_blocks != 0) {
    cut_short(run, fmt::format("events were lost: more than the limit of {} blocks were live. Run "
                               "fewer steps",
                               limits::live_blocks));
  }
  if (ran_out.of_terms != 0) {
    cut_short(run, fmt::format("the program counted more than the limit of {} terms. Sum some of "
                               "them into one",
                               limits::counted_terms));
  }
  if (ran_out.of_ranges != 0) {
    add_fault(run, fmt::format("the ranges passed their limit of {} paths, {} deep, so blocks in "
                               "later ones count in their parents and their peaks are not gated. "
                               "Check that every push has a pop, and use fewer names",
                               limits::ranges, limits::nesting));
  }
  if (ran_out.of_accounts != 0) {
    add_fault(run, fmt::format("the ranges, labels and call sites passed their limit of {} figures "
                               "or {} of names, so later blocks count in the totals alone. Use "
                               "fewer ranges or labels",
                               limits::accounts, format_bytes(std::int64_t{limits::text_bytes})));
  }
}

}  // namespace vramledger
