#include "gate/checks/table.hpp"

#include <limits>
#include <set>

#include "gate/checks/row_writers.hpp"
#include "gate/checks/workload.hpp"

namespace vramledger {
namespace {

bool has_blind_memory(const measurement& figures) {
  return !figures.sets_pools_aside &&
         std::ranges::count(figures.blocks, block_role::pool, &block_group::role) > 0;
}

bool see_into_the_same_pools(const measurement& now, const measurement& then) {
  return !has_blind_memory(now) && !has_blind_memory(then) &&
         std::ranges::equal(now.pools, then.pools, {}, &pool_figures::name, &pool_figures::name);
}

// Which range finds a pool empty is a matter of chance.
std::set<std::string_view> ranges_around_pools(const measurement& now, const measurement& then,
                                               gauge measure) {
  std::set<std::string_view> paths;
  for (const measurement* figures : {&now, &then}) {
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

void row::allow(reason why, double size, std::string whose) {
  if (size > 0) allowances.push_back({why, std::move(whose), size, size});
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

table::table(const measured_run& judged, const reference* stored_figures, const policy& given)
    : run(judged),
      against(stored_figures),
      rules(given),
      now(against != nullptr ? figures_to_judge(against->joined, run) : run.figures),
      then(against != nullptr ? &against->joined.figures : nullptr) {
  if (then != nullptr) {
    has_same_steps = !is_whole_program(run) || can_compare_steps(against->joined, run);
    has_same_pools = see_into_the_same_pools(now, *then);
  }
  const bool has_any_aside = now.sets_pools_aside || (then != nullptr && then->sets_pools_aside);
  for (owner& each : pair_owners(now, then)) {
    const bool is_aside = has_same_pools && has_any_aside && is_set_aside(each.shown().role) &&
                          counts_bytes(each.shown().measure);
    (is_aside ? set_aside : owners).push_back(std::move(each));
  }
  if (then != nullptr) give_leeway(owners, *this);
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
  }
  for (const gauge measure : {gauge::allocated, gauge::measured}) add_drift(measure);
  if (then == nullptr || !rules.has_allowances) return;
  add_pool_rows(*this);
  add_context_and_job();
}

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

figure table::stored(gauge measure, number which) const {
  const bool needs_steps = which == number::steady || which == number::step_peak;
  if (then == nullptr || (needs_steps && !has_same_steps)) return std::nullopt;
  if (measure == gauge::pooled && which != number::growth && newly_sees_a_framework(now, *then))
    return std::nullopt;
  return level_in(*then, measure, which);
}

bool table::has_allowances(gauge measure) const {
  return rules.has_allowances && !run.asked.tolerances.contains(measure);
}

bool table::has_other_windows() const {
  return rules.has_allowances && has_same_steps && then->window > 0 &&
         (now.steps != then->steps || &now != &run.figures);
}

bool table::is_gated(gauge measure, number which) const {
  if (!run.asked.gates(measure)) return false;
  if (which == number::steady) return counts_bytes(measure);
  if (which == number::step_peak) return counts_bytes(measure) && rules.has_allowances;
  if (which == number::growth || !has_allowances(measure)) return true;
  // What objects cost shows in `measured`, but for a context's.
  if (which == number::peak) return counts_bytes(measure) || measure == gauge::contexts;
  // What Python frees on its way out differs from run to run, and shows no leak.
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
  const double peak = then != nullptr ? (*then)[measure][number::peak].value_or(own) : own;
  return tolerance_at(measure, rules.tolerates_by_lower_peak ? std::min(peak, own) : peak);
}

double table::tolerated(check raised, gauge measure) const {
  return against != nullptr ? figure_at(against->joined.tolerated, raised, measure) : 0;
}

double table::spread(gauge measure, number which) const {
  return against != nullptr ? figures_of(against->joined.spread, measure).or_zero(which) : 0;
}

const row* table::total(gauge measure, number which) const {
  const auto found = std::ranges::find_if(rows, [&](const row& each) {
    return each.measure == measure && each.which == which && each.what == row::kind::plain &&
           each.is_of_the_run();
  });
  return found != rows.end() ? &*found : nullptr;
}

void table::allow_for_noise(row& line, double own_spread) const {
  if (line.which == number::growth) line.span = 2 * static_cast<double>(now.window);
  if (const auto& loop = now[line.measure].grows_in; loop && line.which == number::growth)
    line.span = 2 * static_cast<double>(loop->window);
  line.allow(reason::tolerance, tolerance(line.measure) / line.span);
  line.allow(reason::spread, own_spread);
  if (!has_allowances(line.measure) || !counts_bytes(line.measure) || !is_exact(line.measure))
    return;
  if (line.which == number::peak || line.which == number::step_peak) {
    const bool is_a_gap = line.what == row::kind::drift;
    line.allow(reason::timing, timing_of_peak(line.stored + (is_a_gap ? *run.asked.counted : 0)));
  } else if (line.which != number::growth && (line.which != number::left || line.at != nullptr)) {
    line.allow(reason::timing, steady_timing);
  }
}

void table::add_total(gauge measure, number which) {
  const figure level = level_in(now, measure, which);
  const figure before = stored(measure, which);
  const bool must_be_zero =
      which == number::growth ||
      (which == number::left && rules.must_leave_nothing && is_exact(measure));
  // A gauge whose tolerance is off still has rows, so that an update accepts none of its leaks.
  if (!level || !(before || must_be_zero) ||
      (!is_gated(measure, which) && run.asked.gates(measure)))
    return;
  row line{measure, which, *level, before.value_or(0)};
  line.has_baseline = before.has_value();
  if (which == number::growth || which == number::left)
    line.stored -= tolerated(which == number::left ? check::left : check::growth, measure);
  if (which == number::growth) line.is_gated = !now[measure].grows_by_owners;
  // It says more than the run's peak only under a higher one in the set-up.
  if (which == number::step_peak && level == now[measure][number::peak])
    line.is_gated = before != stored(measure, number::peak);
  line.is_gated &= run.asked.gates(measure);
  allow_for_noise(line, spread(measure, which));
  allow_for_owners(line, *this);
  rows.push_back(std::move(line));
}

// From the leaves up.
void table::add_range_peaks(gauge measure) {
  if (!stored(measure, number::peak) || !is_gated(measure, number::peak)) return;
  const std::set<std::string_view> around_pools =
      set_aside.empty() ? std::set<std::string_view>() : ranges_around_pools(now, *then, measure);
  std::map<std::string_view, const range_figures*> earlier;
  for (const range_figures& range : then->ranges) earlier[range.path] = &range;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the reversed view
  for (auto range = now.ranges.rbegin(); range != now.ranges.rend(); ++range) {
    const range_figures* before = earlier[range->path];
    if (before == nullptr || range->is_of_a_library || around_pools.contains(range->path)) continue;
    row line{measure, number::peak, figures_of(range->gauges, measure).or_zero(number::peak),
             figures_of(before->gauges, measure).or_zero(number::peak)};
    if (line.now <= line.stored) continue;
    line.range = range->path;
    allow_for_noise(line, figure_at(against->joined.range_spread, range->path, measure));
    allow_for_owners(line, *this);
    rows.push_back(std::move(line));
  }
}

// An owner's growth and leftovers are gated whatever the total does, so that a mended leak pays for
// no new one. Its other rows only tell what has changed.
void table::add_owner(const owner& each, number which) {
  const gauge measure = each.shown().measure;
  const double change = each.own_change_in(which);
  if (change == 0 || !is_exact(measure) || !is_gated(measure, which)) return;
  row line{measure, which, each.level_before(which) + change, each.level_before(which)};
  line.at = &each;
  line.range = each.shown().range;
  line.has_baseline = stored(measure, which) && now[measure][which];
  // A script's arrays may hand their blocks on, which is no leak while the total stays level.
  const bool can_leak =
      !now[measure].grows_by_owners && (rules.has_allowances || now[measure][number::growth] > 0);
  line.is_gated = which == number::growth ? can_leak : which == number::left && line.has_baseline;
  // No figure varies by more than its highest value.
  allow_for_noise(line, std::min(spread(measure, which), line.stored));
  for (const leeway& room : each.leeways) {
    const bool is_outgrown = which == number::peak && each.excess > timing_of_peak(line.stored);
    if (!is_outgrown) line.allow(room.why, room.own.or_zero(which), format_owner(each.shown()));
    line.chance_fall += room.fall;
  }
  rows.push_back(std::move(line));
}

void table::add_drift(gauge measure) {
  const figure& counted = run.asked.counted;
  const number which = number_at(run.asked.counted_at);
  const figure& taken = (is_exact(measure) ? now.taken_exact : now.taken_measured)[which];
  if (!counted || !taken || !now[measure].known()) return;
  const figure gap = against != nullptr && has_same_pools ? against->gap(measure) : std::nullopt;
  row line{measure, which, *taken - *counted,
           std::max(0.0, gap.value_or(0) - tolerated(check::drift, measure)), row::kind::drift};
  line.has_baseline = gap.has_value();
  if (!gap && !is_exact(measure)) {
    line.stored = loosest_estimate(*counted) - *counted;
  } else {
    line.is_gated = gap || !run.is_of_real_code();
    allow_for_noise(line, spread(measure, which) + spread(gauge::managed, which));
  }
  line.is_gated &= run.asked.gates(measure);
  for (const gauge part : {measure, gauge::managed, gauge::pooled}) {
    const row* level = total(part, which);
    if (level == nullptr || !gap) continue;
    std::ranges::copy_if(
        level->allowances, std::back_inserter(line.allowances),
        [](const allowance& each) { return !each.owner.empty() && each.granted > 0; });
  }
  allow_for_debt(line, *this);
  rows.push_back(std::move(line));
}

void table::add_context_and_job() {
  if (now.context && then->context) {
    rows.push_back(
        {gauge::measured, number::peak, *now.context, *then->context, row::kind::context});
    rows.back().allow(reason::tolerance, tolerance_at(gauge::measured, *then->context));
  }
  if (const auto& before = against->joined.card; before && run.card && run.card->users > 1) {
    rows.push_back(
        {gauge::measured, number::peak, run.card->at_once, before->at_worst, row::kind::job});
    rows.back().allow(reason::idle, idle_allowance(before->at_worst), "the processes' pools");
  }
}

}  // namespace vramledger
