// Brings files of format 1 to format 2.

#include "common/base/glob.hpp"
#include "gate/formats/file_keys.hpp"

namespace vramledger {
namespace {

// Format 1 had each figure with the pools' memory, and again under "net" without.
void take_net_figures(json_slot& object, measurement& all) {
  const auto take = [](figures& whole, const figures& net) { whole = with_whole_peak(net, whole); };
  all.sets_pools_aside = object.in->find("net").has_value();
  if (!all.sets_pools_aside) return;
  object.nested("net", [&](json_slot& net) {
    for (const auto& [measure, values] : from_json<gauge_figures>(net.in->at("gauges")))
      take(all.gauges[measure], values);
    take(all.taken_exact, from_json<figures>(net.in->at("taken").at("exact")));
    take(all.taken_measured, from_json<figures>(net.in->at("taken").at("measured")));
  });
}

void upgrade_figures(json_slot& object, measurement& all, bool is_of_a_program) {
  take_net_figures(object, all);
  if (!is_of_a_program) return;
  all.missing = {missing_fact::stacks, missing_fact::endings, missing_fact::folders};
  const auto lacks_trend = [](const block_group& group) {
    return is_exact(group.measure) && !group.trend;
  };
  if (std::ranges::any_of(all.blocks, lacks_trend))
    all.missing.push_back(missing_fact::block_counts);
}

// The first release identified an overhead by its title.
void upgrade_cause(cause_id& cause) {
  const std::size_t colon = cause.owner.rfind(':');
  const std::string title = cause.owner.substr(colon + 1);
  if (cause.measure != gauge::measured || cause.overhead) return;
  if (title == "rounding and fragmentation") cause.overhead = block_role::rounding;
  if (title == "idle pool") cause.overhead = block_role::idle_pool;
  if (title == "kernel stacks, modules, streams") cause.overhead = block_role::driver;
  if (cause.overhead) cause.owner = cause.owner.substr(0, colon);
}

// The first release had one spread for a gauge and all its ranges.
void upgrade_spread(const json_slot& object, const measurement& all, const gauge_figures& spread,
                    range_spreads& by_range) {
  if (object.in->find("range_spread")) return;
  for (const range_figures& range : all.ranges) {
    for (const auto& [measure, values] : range.gauges) {
      if (const figure& widest = figures_of(spread, measure)[number::peak])
        by_range[range.path][measure] = std::min(*widest, values.or_zero(number::peak));
    }
  }
}

// A leak in ranges that are numbered by the step had its debt under "solve_*", but its blocks under
// each number.
void join_blocks_of_numbered_ranges(std::vector<block_group>& groups, const debt_entry& debt) {
  if (debt.raised != check::growth || debt.range.find('*') == std::string::npos) return;
  std::vector<block_group> members;
  std::erase_if(groups, [&](block_group group) {
    if (group.trend || group.measure != debt.measure || !glob_matches(debt.range, group.range))
      return false;
    group.range = debt.range;
    group.site = {};
    if (cause_of(group) != debt.cause) return false;
    members.push_back(std::move(group));
    return true;
  });
  for (block_group& sum : merged_by_name(std::move(members))) {
    sum.bytes[number::growth] = debt.value;
    groups.push_back(std::move(sum));
  }
}

}  // namespace

void upgrade(json_slot& object, baseline& stored) {
  measurement& all = stored.figures;
  // A script's profile has two gauges, and its portable baseline no environment.
  const bool is_of_a_program = all.gauges.size() > 2 && stored.environment;
  upgrade_figures(object, all, is_of_a_program);
  upgrade_spread(object, all, stored.spread, stored.range_spread);
  for (debt_entry& debt : stored.debt) {
    upgrade_cause(debt.cause);
    join_blocks_of_numbered_ranges(all.blocks, debt);
  }
  if (!is_of_a_program || stored.given || stored.from_scope) return;
  // The first release named an allocation's wrapper and not its caller, so such an owner matches
  // any line.
  all.missing.push_back(missing_fact::kind);
  for (block_group& group : all.blocks) {
    if (is_exact(group.measure) && group.statement.empty()) group.statement = unknown_statement;
  }
}

void upgrade(json_slot& object, measured_run& run, std::vector<finding>& findings) {
  upgrade_figures(object, run.figures, run.is_program);
  upgrade_spread(object, run.figures, run.spread, run.range_spread);
  run.merges_several_runs = !run.spread.empty();
  for (finding& each : findings) upgrade_cause(each.cause);
}

}  // namespace vramledger
