#include "library/assertions/scope_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "common/support/text.hpp"
#include "gate/baselines/approval.hpp"
#include "gate/baselines/baseline_store.hpp"
#include "gate/blame/blame_finder.hpp"
#include "gate/judge.hpp"
#include "report/terminal.hpp"

namespace vramledger {
namespace {

std::vector<finding> findings_of(check asked, const measured_run& run) {
  return judge(run, {}, {.only = asked, .must_leave_nothing = true}).findings;
}

// What a library keeps at first use it keeps once. The same again is a handle that is not
// destroyed.
measured_run without_first_use(const scope_result& measured) {
  static std::mutex mutex;
  static auto& seen = *new std::set<std::tuple<std::string, gauge, std::int64_t>>;
  const std::lock_guard lock(mutex);
  auto now_seen = seen;
  measured_run run = measured.run;
  for (block_group& group : run.figures.blocks) {
    const std::tuple habit{group.site.caching_library, group.measure, group.block_bytes};
    const bool is_first_use = group.role == block_role::cache ||
                              (!group.site.caching_library.empty() && !seen.contains(habit));
    if (!is_first_use || group.suppressed || group.bytes[number::left] == 0) continue;
    now_seen.insert(habit);
    group.suppressed = true;
    *run.figures.gauges[group.measure][number::left] -= group.bytes.or_zero(number::left);
  }
  seen = std::move(now_seen);
  return run;
}

std::vector<finding> miscount_of(const measurement& now, double counted) {
  const double gap = now.taken_exact.or_zero(number::left) - counted;
  if (gap == 0) return {};
  const std::vector<owner> owners = pair_owners(now, nullptr);
  const blamed_range found =
      gap > 0 ? blame_finder(owners).of_drift(gauge::allocated, number::left, gap, gap)
              : blamed_range{};
  return {{check::drift, gauge::allocated, found.range, gap, 0,
           fmt::format("allocated is {} {} the counted {}", format_bytes(std::abs(gap)),
                       gap > 0 ? "above" : "below", format_bytes(counted)),
           found.cause, "", found.suspects}};
}

}  // namespace

std::vector<finding> check_scope(const scope_result& measured, vramledger_check which,
                                 std::int64_t bytes) {
  const measured_run& run = measured.run;
  switch (which) {
    case VRAMLEDGER_NO_LEAK: return findings_of(check::left, run);
    case VRAMLEDGER_NO_LEAK_BUT_FIRST_USE:
      return findings_of(check::left, without_first_use(measured));
    case VRAMLEDGER_NO_GROWTH: return findings_of(check::growth, run);
    case VRAMLEDGER_MATCHES_COUNT: return miscount_of(run.figures, static_cast<double>(bytes));
    case VRAMLEDGER_PEAK_AT_MOST: break;
  }
  measured_run budgeted = run;
  budgeted.asked.budget = static_cast<double>(bytes);
  return findings_of(check::budget, budgeted);
}

verdict gate_scope(measured_run run, const std::string& baselines, bool update,
                   std::string& message) {
  // A scope has no readings of its own.
  run.asked.tolerances[gauge::measured] = {tolerance::unit::off};
  baseline_store store(baselines);
  const descriptor lock = update ? store.lock() : descriptor();
  const stored_baselines stored = store.load_for(run);
  const case_result result{run, judge(run, stored, policy_for(run))};
  const auto& flags_needed = result.judged.update_flags;
  const bool can_be_stored = flags_needed && flags_needed->empty();
  message = render_terminal(
      result, {},
      can_be_stored ? "To store these figures, run again with VRAMLEDGER_UPDATE=1" : "");
  if (!update) return result.judged.outcome;

  const approval outcome = approve(run, stored, {});
  if (outcome.refused()) return verdict::fail;
  replace_files({{store.claim(run.device.profile, run.name), text_of(*outcome.profile)}});
  return verdict::pass;
}

}  // namespace vramledger
