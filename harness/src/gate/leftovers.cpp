#include "gate/leftovers.hpp"

#include <algorithm>

#include "gate/policy.hpp"

namespace vramledger {
namespace {

bool frees_as_it_goes(const block_group* line) {
  return line->blocks_made - line->blocks_left >= often;
}

// The most that it may leave and not be at fault.
double innocent_leftover_of(const owner& each) {
  const block_group& group = each.shown();
  if (group.role == block_role::idle_pool || !group.site.pool.empty())
    return each.now.bytes.or_zero(number::left);
  // Blocks that wait for their free are no more than were live at once before.
  const bool may_lag = !is_a_leak(each.now.trend) && each.now.bytes.or_zero(number::growth) == 0 &&
                       each.now.bytes.late_rise == 0 &&
                       std::ranges::any_of(each.lines, frees_as_it_goes);
  return may_lag ? each.before.bytes.or_zero(number::peak) : 0;
}

}  // namespace

std::map<gauge, double> excuse_leftovers(std::vector<owner>& owners, const measured_run& run) {
  std::map<gauge, double> excused;
  for (owner& each : owners) {
    const gauge measure = each.shown().measure;
    const double left = each.now.bytes.or_zero(number::left);
    const double bytes =
        std::min(left, innocent_leftover_of(each)) - each.before.bytes.or_zero(number::left);
    if (bytes <= 0 || !has_default_policy(run, measure)) continue;
    each.now.bytes[number::left] = left - bytes;
    excused[measure] += bytes;
    if (measure == gauge::allocated) excused[gauge::measured] += bytes;
  }
  return excused;
}

void follow_moved_leftovers(std::vector<owner>& owners) {
  std::map<gauge, double> moved_away;
  for (const owner& each : owners) {
    const double fall = std::min(-each.change_in(number::left), -each.change_in(number::peak));
    moved_away[each.shown().measure] += std::max(0.0, fall);
  }
  for (owner& each : owners) {
    double& unclaimed = moved_away[each.shown().measure];
    const double moved_here =
        std::min({each.change_in(number::left), each.change_in(number::peak), unclaimed});
    if (moved_here <= 0) continue;
    each.before.bytes[number::left] = each.before.bytes.or_zero(number::left) + moved_here;
    unclaimed -= moved_here;
  }
}

}  // namespace vramledger
