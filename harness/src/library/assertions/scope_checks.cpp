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

// Leaves out the blocks that libraries keep from their first use. That is allowed once in a
// process: if a library keeps an equal block in a later scope, a handle was not destroyed.
measured_run without_first_use(const scope_result& measured) {
  static std::mutex mutex;
  static auto& seen = *new std::set<std::tuple<std::string, gauge, std::int64_t>>;
  const std::lock_guard lock(mutex);
  auto now_seen = seen;
  measured_run run = measured.run;
  for (block_group& group : run.figures.blocks) {
    const std::tuple kind_of_block{group.site.caching_library, group.measure, group.block_bytes};
    const bool is_first_use =
        group.role == block_role::cache ||
        (!group.site.caching_library.empty() && !seen.contains(kind_of_block));
    if (!is_first_use || group.suppressed || group.bytes[number::left] == 0) continue;
    now_seen.insert(kind_of_block);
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
  return {finding_for(check::drift, gauge::allocated, found, gap, /*limit=*/0,
                      fmt::format("allocated is {} {} the counted {}", format_bytes(std::abs(gap)),
                                  gap > 0 ? "above" : "below", format_bytes(counted)))};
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

scope_answer gate_scope(measured_run run, const std::string& baselines, bool update) {
  // A scope does not read the driver's figure, so `measured` cannot be gated.
  run.asked.tolerances[gauge::measured] = {tolerance::unit::off};
  baseline_store store(baselines);
  const descriptor lock = update ? store.lock() : descriptor();
  const stored_baselines stored = store.load_for(run);
  const case_result result{run, judge(run, stored, policy_for(run))};
  const auto& flags_needed = result.judged.update_flags;
  const bool can_be_stored = flags_needed && flags_needed->empty();
  const std::string report = render_terminal(
      result, {},
      can_be_stored ? "To store these figures, run again with VRAMLEDGER_UPDATE=1" : "");
  if (!update) {
    if (result.judged.outcome == verdict::pass) return {};
    return {result.judged.outcome == verdict::fail ? VRAMLEDGER_EXCEEDED : VRAMLEDGER_UNAVAILABLE,
            report};
  }

  const approval outcome = approve(run, stored, {});
  if (outcome.refused()) return {VRAMLEDGER_EXCEEDED, report};
  replace_files({{store.claim(run.device.profile, run.name), text_of(*outcome.profile)}});
  return {};
}

}  // namespace vramledger
