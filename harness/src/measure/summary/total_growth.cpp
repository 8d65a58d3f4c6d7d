#include "measure/summary/total_growth.hpp"

#include <algorithm>

namespace vramledger {
namespace {

bool keeps_growing(const block_group& group) {
  return group.trend && group.trend->kind >= trend_kind::resized;
}

bool leaks(const block_group& group) {
  return is_a_leak(group.trend) && !group.suppressed;
}

void limit_growth(figures& total, const figures& of_lines) {
  if (total[number::growth])
    total[number::growth] = std::min(*total[number::growth], of_lines.or_zero(number::growth));
  total.late_rise = std::min(total.late_rise, of_lines.late_rise);
}

void add_growth(figures& sum, const figures& part) {
  sum[number::growth] = sum.or_zero(number::growth) + part.or_zero(number::growth);
  sum.late_rise += part.late_rise;
}

void limit_to_growth_of_lines(measurement& result, std::vector<site_figures>& lines) {
  const bool has_growing_line = std::ranges::any_of(
      lines, [](const site_figures& line) { return keeps_growing(line.group); });
  gauge_figures sums;
  for (site_figures& line : lines) {
    block_group& group = line.group;
    figure& growth = group.bytes[number::growth];
    if (growth && !(group.trend ? keeps_growing(group) : has_growing_line)) growth = 0;
    if (group.trend && group.trend->sizes_vary) group.bytes.late_rise = 0;
    if (group.suppressed || result.is_tracked_pool(group)) continue;
    add_growth(sums[group.measure], group.bytes);
    if (group.measure == gauge::allocated) add_growth(sums[gauge::measured], group.bytes);
  }
  for (auto& [measure, total] : result.gauges) {
    limit_growth(total, sums[measure]);
    total.grows_by_owners = true;
  }
  for (range_figures& range : result.ranges) {
    for (auto& [measure, values] : range.gauges) limit_growth(values, sums[measure]);
  }
}

// Searches the run's loops for growth that no line's blocks explain.
class unowned_growth {
 public:
  unowned_growth(measurement& result, std::vector<site_figures>& lines, const ledger_state& state,
                 device_id device)
      : result_(result), lines_(lines), state_(state), device_(state.devices[device]) {}

  // The step is preferred if it shows half of the largest rise, since users think in steps.
  void find(gauge measure, const step_timeline& steps, std::span<const step_timeline> loops) {
    const step_timeline* worst = nullptr;
    double largest = 0;
    for (const step_timeline& loop : loops) {
      const double rise = is_setup(loop) ? 0 : rise_in(loop, measure);
      if (rise <= largest) continue;
      largest = rise;
      worst = &loop;
    }
    if (worst == nullptr) return;
    const bool is_in_steps = steps.windows && rise_in(steps, measure) >= largest / 2;
    report(measure, is_in_steps ? steps : *worst, is_in_steps);
  }

 private:
  // Autotuning loads many modules, but is soon over. A loop counts as setup if the rest of the run
  // is at least twice as long.
  [[nodiscard]] bool is_setup(const step_timeline& loop) const {
    const kernel_row& kernel = state_.clock.kernels[loop.row];
    const double length = static_cast<double>(kernel.last) - static_cast<double>(kernel.first);
    return loop.row >= clock_state::first_kernel &&
           static_cast<double>(state_.clock.calls()) - static_cast<double>(kernel.last) >=
               2 * length;
  }

  [[nodiscard]] const account& total_of(gauge measure) const {
    const bool is_net = result_.sets_pools_aside;
    return state_
        .accounts[device_.totals[is_net ? device_state::net_index_of(measure) : index_of(measure)]];
  }

  // The gauge's rise over two windows of the loop.
  [[nodiscard]] double rise_in(const step_timeline& loop, gauge measure) const {
    const account_reader reader(state_, loop);
    const auto growth_of = [&](const account& each) {
      return reader.figures_of(each).or_zero(number::growth);
    };
    double growth = growth_of(total_of(measure));
    if (measure == gauge::measured && growth > 0) {
      joined_account driver_total{};
      for (const site_figures& line : lines_) {
        const block_group& group = line.group;
        // The driver's memory for a library's cached objects is gated as a level, not as growth.
        const bool is_cached = group.trend && group.trend->is_a_cache && !keeps_growing(group) &&
                               !counts_bytes(group.measure) && group.measure != gauge::events;
        if (is_cached && growth_of(line.accounts.sum) > 0) return 0;
        if (group.role == block_role::driver || group.role == block_role::imported)
          absorb(driver_total, line.accounts, state_.clock);
      }
      // New or larger blocks bring rounding and idle pages, so then count only the driver's part.
      const figures blocks = reader.figures_of(total_of(gauge::allocated));
      if (blocks[number::growth] > 0 || blocks.late_rise > 0) growth = growth_of(driver_total.sum);
    }
    return growth * 2 * static_cast<double>(loop.windows->lengths[0]);
  }

  void report(gauge measure, const step_timeline& loop, bool is_in_steps) {
    const account_reader reader(state_, loop);
    const auto take_growth = [&](figures& into, const account& source) {
      const figures in_loop = reader.figures_of(source);
      into[number::growth] = in_loop[number::growth];
      into.uneven = in_loop.uneven;
    };
    double growth = rise_in(loop, measure) / 2 / static_cast<double>(loop.windows->lengths[0]);
    for (const site_figures& line : lines_) {
      const block_group& group = line.group;
      const bool is_part_of_gauge = measure == gauge::measured &&
                                    group.measure == gauge::allocated &&
                                    !result_.is_tracked_pool(group);
      if (is_in_steps && is_part_of_gauge && leaks(group))
        growth += group.bytes.or_zero(number::growth);
    }
    figures& total = result_.gauges.at(measure);
    take_growth(total, total_of(measure));
    total[number::growth] = growth;
    total.grows_by_owners = false;
    if (!is_in_steps)
      total.grows_in = {loop.kernel ? loop.kernel->name : "", loop.windows->lengths[0]};
    for (site_figures& line : lines_) {
      if (line.group.measure == measure) take_growth(line.group.bytes, line.accounts.sum);
    }
  }

  measurement& result_;
  std::vector<site_figures>& lines_;
  const ledger_state& state_;
  const device_state& device_;
};

// A pool that reports only its total has one block that is resized, which never piles up.
bool is_a_bare_total(const pool_figures& pool) {
  return !pool.belongs_to_framework && pool.most_held == 0;
}

}  // namespace

void explain_growth_of_totals(measurement& result, std::vector<site_figures>& lines,
                              const ledger_state& state, device_id device,
                              const step_timeline& steps) {
  limit_to_growth_of_lines(result, lines);
  if (!steps.windows) return;
  const std::vector<step_timeline> loops = timelines_of_all_loops(state.clock);
  unowned_growth unowned(result, lines, state, device);
  if (result[gauge::measured].known()) unowned.find(gauge::measured, steps, loops);
  const auto leaks_pooled_blocks = [](const site_figures& line) {
    return line.group.measure == gauge::pooled && leaks(line.group);
  };
  if (result[gauge::pooled].known() && std::ranges::any_of(result.pools, is_a_bare_total) &&
      std::ranges::none_of(lines, leaks_pooled_blocks))
    unowned.find(gauge::pooled, steps, loops);
}

}  // namespace vramledger
