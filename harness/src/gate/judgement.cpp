#include "gate/judgement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/process.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

constexpr std::string_view assertion_prefix = "assert:";

finding finding_of(const staleness& stale, const std::string& file) {
  finding raised{.raised = check::stale,
                 .message = stale.message,
                 .cause = {.owner = "stale"},
                 .hint = fmt::format("if the program is as it should be: {} record {}",
                                     shell_word(own_command()), shell_word(file))};
  for (const stale_array& each : stale.arrays)
    raised.suspects.push_back({"", each.name, each.place, each.detail, each.site});
  return raised;
}

}  // namespace

judgement before_checks(const measured_run& run) {
  judgement judged{.skipped = run.skipped, .notes = run.notes};
  for (const broken_assertion& broken : run.broken_assertions) {
    judged.findings.push_back({.raised = check::assertion,
                               .range = broken.range,
                               .message = broken.message,
                               .cause = {.owner = std::string(assertion_prefix) + broken.statement},
                               .suspects = {{broken.range, broken.array, broken.moment, ""}}});
  }
  if (run.stale) judged.findings.push_back(finding_of(*run.stale, run.file));
  return judged;
}

std::vector<broken_assertion> broken_assertions_in(const std::vector<finding>& findings) {
  std::vector<broken_assertion> broken;
  for (const finding& each : findings) {
    if (each.raised != check::assertion) continue;
    const suspect where = each.suspects.empty() ? suspect{} : each.suspects.front();
    const std::string& owner = each.cause.owner;
    const std::string statement = owner.substr(std::min(owner.size(), assertion_prefix.size()));
    broken.push_back({each.range, each.message, where.name, statement, where.place});
  }
  return broken;
}

std::optional<staleness> staleness_in(const std::vector<finding>& findings) {
  const auto found = std::ranges::find(findings, check::stale, &finding::raised);
  if (found == findings.end()) return std::nullopt;
  staleness stale{found->message};
  for (const suspect& each : found->suspects)
    stale.arrays.push_back({each.name, each.detail, each.place, each.site});
  return stale;
}

verdict overall_verdict(std::span<const case_result> results) {
  verdict overall = verdict::skip;
  for (const case_result& result : results) overall = std::max(overall, result.judged.outcome);
  return overall;
}

int exit_code_of(verdict outcome) {
  constexpr std::array codes{77, 0, 3, 1};
  return codes[static_cast<std::size_t>(outcome)];
}

std::string_view explain(skip_reason reason) {
  constexpr auto texts =
      spellings("it uses managed memory, which runs on a GPU only with --allow-managed",
                "a program needs a GPU: the model cannot run it",
                "the planted defect shows only in measured, which has no baseline or no reading on "
                "this device");
  return texts[static_cast<std::size_t>(reason)];
}

}  // namespace vramledger
