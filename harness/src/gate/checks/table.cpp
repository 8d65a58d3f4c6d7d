#include "gate/checks/table.hpp"

#include <limits>
#include <set>

#include "common/known/pools.hpp"
#include "gate/checks/blind_pools.hpp"
#include "gate/checks/row_writers.hpp"
#include "gate/checks/workload.hpp"

namespace vramledger {
namespace {

// Whether the run has a pool whose blocks were not seen.
bool has_blind_memory(const measurement& figures) {
  return !figures.sets_pools_aside &&
         std::ranges::count(figures.blocks, block_role::pool, &block_group::role) > 0;
}

bool have_the_same_pools(const measurement& now, const measurement& stored) {
  return !has_blind_memory(now) && !has_blind_memory(stored) &&
         std::ranges::equal(now.pools, stored.pools, {}, &pool_figures::name, &pool_figures::name);
}

// The ranges in which a pool took memory, with their ancestors. Their peaks are not compared,
// because it is chance in which range a pool runs out.
std::set<std::string_view> ranges_around_pools(const measurement& now, const measurement& stored,
                                               gauge measure) {
  std::set<std::string_view> paths;
  for (const measurement* figures : {&now, &stored}) {
    for (const block_group& group : figures->blocks) {
      if (group.role != block_role::pool || group.measure != measure) continue;
      for (std::string_view path = group.range; !path.empty(); path = parent_of(path))
        paths.insert(path);
    }
  }
  return paths;
}

template <class Key>
double figure_at(const std::map<Key, std::map<gauge, double>>& figures, const Key& key,
                 gauge measure) {
  const auto found = figures.find(key);
  return found != figures.end() && found->second.contains(measure) ? found->second.at(measure) : 0;
}

}  // namespace

void row::allow(reason why, double size, std::string owner_name) {
  if (size > 0)
    allowances.push_back(
        {.why = why, .owner = std::move(owner_name), .size = size, .granted = size});
}

double row::limit() const {
  double sum = stored;
  for (const allowance& each : allowances) sum += each.granted;
  return sum;
}

bool row::has_fallen() const {
  double noise = chance_fall;
  for (const allowance& each : allowances) noise += each.size;
  return has_baseline && (stored - now - noise) * span > 1e-3;
}

table::table(const measured_run& judged, const joined_baseline* stored_baseline,
             const policy& given)
    : run(judged),
      against(stored_baseline),
      rules(given),
      now(against != nullptr ? figures_to_judge(against->whole, run) : run.figures),
      stored(against != nullptr ? &against->whole.figures : nullptr) {
  if (stored != nullptr) {
    has_same_steps = !is_whole_program(run) || can_compare_steps(against->whole, run);
    has_same_pools = have_the_same_pools(now, *stored);
  }
  const bool has_any_aside =
      now.sets_pools_aside || (stored != nullptr && stored->sets_pools_aside);
  for (owner& each : pair_owners(now, stored)) {
    const bool is_aside = has_same_pools && has_any_aside && is_set_aside(each.shown().role) &&
                          counts_bytes(each.shown().measure);
    (is_aside ? set_aside : owners).push_back(std::move(each));
  }
  if (stored != nullptr) add_owner_allowances(owners, *this);
  if (run.is_of_real_code()) follow_moved_leftovers(owners);

  for (const auto& [measure, values] : now.gauges) {
    if (values.grows_by_owners && run.asked.gates(measure)) add_trend_rows(*this, measure);
    for (const number which : {number::growth, number::steady, number::left})
      add_total(measure, which);
    add_range_peaks(measure);
    for (const number which : {number::peak, number::step_peak}) add_total(measure, which);
  }
  for (const owner& each : owners) {
    for (const number which : {number::growth, number::peak, number::left, number::steady})
      add_owner(each, which);
    add_largest_block(each);
  }
  for (const gauge measure : {gauge::allocated, gauge::measured}) add_drift(measure);
  if (stored != nullptr && rules.has_allowances) {
    add_pool_rows(*this);
    add_context_and_job();
  }
  leave_blind_pools_unjudged(*this);
}

// If the two runs did not see into the same pools, only figures that include the pools' memory can
// be compared, so that memory is added back.
figure table::level_in(const measurement& figures, gauge measure, number which) const {
  figure level = figures[measure][which];
  if (has_same_pools || !figures.sets_pools_aside || !level || which == number::growth)
    return level;
  if (which == number::peak) return figures[measure].whole_peak();
  if (which == number::step_peak) return std::nullopt;
  for (const block_group& group : figures.blocks) {
    if (is_set_aside(group.role) && explains(group.measure, measure))
      *level += group.bytes.or_zero(which);
  }
  return level;
}

figure table::stored_total(gauge measure, number which) const {
  const bool needs_steps = which == number::steady || which == number::step_peak;
  if (stored == nullptr || (needs_steps && !has_same_steps)) return std::nullopt;
  // The baseline did not see into this pool, so the two runs are compared by their totals, and
  // `pooled` is gated on growth alone until the next update.
  if (measure == gauge::pooled && which != number::growth && newly_sees_a_framework(now, *stored))
    return std::nullopt;
  return level_in(*stored, measure, which);
}

bool table::has_allowances(gauge measure) const {
  return rules.has_allowances && !run.asked.tolerances.contains(measure);
}

bool table::has_other_windows() const {
  return rules.has_allowances && has_same_steps && stored->window > 0 &&
         (now.steps != stored->steps || &now != &run.figures);
}

bool table::is_gated(gauge measure, number which) const {
  if (!run.asked.gates(measure)) return false;
  if (which == number::steady) return counts_bytes(measure);
  if (which == number::step_peak) return counts_bytes(measure) && rules.has_allowances;
  if (which == number::growth || !has_allowances(measure)) return true;
  // The peak count of objects is not gated, since their cost shows in `measured`. That of contexts
  // is, because `measured` leaves them out.
  if (which == number::peak) return counts_bytes(measure) || measure == gauge::contexts;
  // What Python frees at exit differs from run to run, and shows no leak.
  return counts_bytes(measure) && !run.runs_python;
}

double table::tolerance_at(gauge measure, double peak) const {
  const auto given = run.asked.tolerances.find(measure);
  if (given == run.asked.tolerances.end())
    return is_exact(measure) ? 0 : std::max(least_measured_tolerance, peak / 100);
  switch (given->second.kind) {
    case tolerance::unit::absolute: return given->second.amount;
    case tolerance::unit::percent: return peak * given->second.amount / 100;
    case tolerance::unit::off: break;
  }
  return std::numeric_limits<double>::infinity();
}

double table::tolerance(gauge measure) const {
  const double own = now[measure].or_zero(number::peak);
  const double peak = stored != nullptr ? (*stored)[measure][number::peak].value_or(own) : own;
  return tolerance_at(measure, rules.has_tolerance_of_lower_peak ? std::min(peak, own) : peak);
}

double table::tolerated(check raised, gauge measure) const {
  return against != nullptr ? figure_at(against->whole.tolerated, raised, measure) : 0;
}

double table::spread(gauge measure, number which) const {
  return against != nullptr ? figures_of(against->whole.spread, measure).or_zero(which) : 0;
}

const row* table::total(gauge measure, number which) const {
  const auto found = std::ranges::find_if(rows, [&](const row& each) {
    return each.measure == measure && each.which == which && each.what == row::kind::plain &&
           each.is_of_whole_run();
  });
  return found != rows.end() ? &*found : nullptr;
}

void table::allow_for_noise(row& checked, double own_spread) const {
  if (checked.which == number::growth) checked.span = 2 * static_cast<double>(now.window);
  if (const auto& loop = now[checked.measure].grows_in; loop && checked.which == number::growth)
    checked.span = 2 * static_cast<double>(loop->window);
  checked.allow(reason::tolerance, tolerance(checked.measure) / checked.span);
  checked.allow(reason::spread, own_spread);
  if (!has_allowances(checked.measure) || !counts_bytes(checked.measure) ||
      !is_exact(checked.measure))
    return;
  if (checked.which == number::peak || checked.which == number::step_peak) {
    const bool is_drift = checked.what == row::kind::drift;
    checked.allow(reason::timing,
                  timing_of_peak(checked.stored + (is_drift ? *run.asked.counted : 0)));
  } else if (checked.which != number::growth &&
             (checked.which != number::left || checked.of_owner != nullptr)) {
    checked.allow(reason::timing, steady_timing);
  }
}

void table::add_total(gauge measure, number which) {
  const figure level = level_in(now, measure, which);
  const figure in_baseline = stored_total(measure, which);
  const bool must_be_zero =
      which == number::growth ||
      (which == number::left && rules.must_leave_nothing && is_exact(measure));
  // A gauge whose tolerance is off still has rows, so that an update accepts none of its leaks.
  if (!level || !(in_baseline || must_be_zero) ||
      (!is_gated(measure, which) && run.asked.gates(measure)))
    return;
  row checked{.measure = measure,
              .which = which,
              .now = *level,
              .stored = in_baseline.value_or(0),
              .has_baseline = in_baseline.has_value()};
  if (which == number::growth || which == number::left)
    checked.stored -= tolerated(which == number::left ? check::left : check::growth, measure);
  if (which == number::growth) checked.is_gated = !now[measure].grows_by_owners;
  // If the steps hold the run's peak in both runs, this row would only repeat that of the peak.
  if (which == number::step_peak && level == now[measure][number::peak])
    checked.is_gated = in_baseline != stored_total(measure, number::peak);
  checked.is_gated &= run.asked.gates(measure);
  allow_for_noise(checked, spread(measure, which));
  allow_for_owners(checked, *this);
  rows.push_back(std::move(checked));
}

// Inner ranges come first, so that a finding can take its cause from the range below it.
void table::add_range_peaks(gauge measure) {
  if (!stored_total(measure, number::peak) || !is_gated(measure, number::peak)) return;
  const std::set<std::string_view> around_pools =
      set_aside.empty() ? std::set<std::string_view>() : ranges_around_pools(now, *stored, measure);
  std::map<std::string_view, const range_figures*> stored_ranges;
  for (const range_figures& range : stored->ranges) stored_ranges[range.path] = &range;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the reversed view
  for (auto range = now.ranges.rbegin(); range != now.ranges.rend(); ++range) {
    const range_figures* in_baseline = stored_ranges[range->path];
    if (in_baseline == nullptr || range->belongs_to_library || around_pools.contains(range->path))
      continue;
    row checked{.measure = measure,
                .now = figures_of(range->gauges, measure).or_zero(number::peak),
                .stored = figures_of(in_baseline->gauges, measure).or_zero(number::peak)};
    if (checked.now <= checked.stored) continue;
    checked.range = range->path;
    allow_for_noise(checked, figure_at(against->whole.range_spread, range->path, measure));
    allow_for_owners(checked, *this);
    rows.push_back(std::move(checked));
  }
}

// An owner's growth and leftovers are gated whatever the total does, so that fixing one leak cannot
// hide a new one. Its other rows fail nothing, and only serve the list of changes.
void table::add_owner(const owner& each, number which) {
  const gauge measure = each.shown().measure;
  const double change = each.own_change_in(which);
  if (change == 0 || !is_exact(measure) || !is_gated(measure, which)) return;
  row checked = owner_row(each, which);
  checked.stored = each.stored_level(which);
  checked.now = checked.stored + change;
  checked.has_baseline = stored_total(measure, which) && now[measure][which];
  // One of a script's arrays may grow as another shrinks. That is no leak while the total is level.
  const bool can_leak =
      !now[measure].grows_by_owners && (rules.has_allowances || now[measure][number::growth] > 0);
  checked.is_gated =
      which == number::growth ? can_leak : which == number::left && checked.has_baseline;
  // No figure varies by more than its highest value.
  allow_for_noise(checked, std::min(spread(measure, which), checked.stored));
  for (const owner_allowance& allowed : each.allowances) {
    const bool is_outgrown = which == number::peak && each.excess > timing_of_peak(checked.stored);
    if (!is_outgrown)
      checked.allow(allowed.why, allowed.own_levels.or_zero(which), format_owner(each.shown()));
    checked.chance_fall += allowed.chance_fall;
  }
  rows.push_back(std::move(checked));
}

// A load with fewer requests at once may hide larger ones from the peak, so their largest block is
// gated by itself. If the line's sizes follow the requests, another load may have an eighth more.
void table::add_largest_block(const owner& each) {
  const gauge measure = each.shown().measure;
  if (each.stored.largest_block == 0 || !has_allowances(measure)) return;
  row checked = owner_row(each, number::peak, row::kind::largest_block);
  checked.now = each.now.largest_block;
  checked.stored = each.stored.largest_block;
  checked.has_baseline = false;  // a smaller block is no saving unless the peak falls
  const std::string line = format_owner(each.shown());
  checked.allow(reason::timing, timing_of_peak((*stored)[measure].or_zero(number::peak)), line);
  const auto varies = [](const stack_figures& stack) { return stack.varies == variation::input; };
  if (std::ranges::any_of(each.stored.stacks, varies))
    checked.allow(reason::input, checked.stored / 8, line);
  if (measure == gauge::pooled && checked.stored > pool_rounding)
    checked.allow(reason::rounding, pool_rounding, line);
  rows.push_back(std::move(checked));
}

// Drift is what the run took beyond what the code says that it needs (`counted`).
void table::add_drift(gauge measure) {
  const figure& counted = run.asked.counted;
  const number which = number_at(run.asked.counted_at);
  const figure& taken = (is_exact(measure) ? now.taken_exact : now.taken_measured)[which];
  if (!counted || !taken || !now[measure].known()) return;
  const figure gap = against != nullptr && has_same_pools ? against->gap(measure) : std::nullopt;
  row checked{.measure = measure,
              .which = which,
              .now = *taken - *counted,
              .stored = std::max(0.0, gap.value_or(0) - tolerated(check::drift, measure)),
              .what = row::kind::drift,
              .has_baseline = gap.has_value()};
  if (!gap && !is_exact(measure)) {
    checked.stored = loosest_estimate(*counted) - *counted;
  } else {
    checked.is_gated = gap || !run.is_of_real_code();
    allow_for_noise(checked, spread(measure, which) + spread(gauge::managed, which));
  }
  checked.is_gated &= run.asked.gates(measure);
  for (const gauge part : {measure, gauge::managed, gauge::pooled}) {
    const row* level = total(part, which);
    if (level == nullptr || !gap) continue;
    std::ranges::copy_if(
        level->allowances, std::back_inserter(checked.allowances),
        [](const allowance& each) { return !each.owner.empty() && each.granted > 0; });
  }
  allow_for_debt(checked, *this);
  rows.push_back(std::move(checked));
}

void table::add_context_and_job() {
  if (now.context && stored->context) {
    rows.push_back({.measure = gauge::measured,
                    .now = *now.context,
                    .stored = *stored->context,
                    .what = row::kind::context});
    rows.back().allow(reason::tolerance, tolerance_at(gauge::measured, *stored->context));
  }
  if (const auto& in_baseline = against->whole.card;
      in_baseline && run.card && run.card->users > 1) {
    rows.push_back({.measure = gauge::measured,
                    .now = run.card->at_once,
                    .stored = in_baseline->at_worst,
                    .what = row::kind::job});
    rows.back().allow(reason::idle, idle_allowance(in_baseline->at_worst), "the processes' pools");
  }
}

}  // namespace vramledger
