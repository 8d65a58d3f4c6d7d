#include "gate/judgement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

finding finding_of(const staleness& stale, const std::string& file) {
  finding raised{.raised = check::stale,
                 .message = stale.message,
                 .cause = {.owner = "stale"},
                 .hint = fmt::format("if the program is as it should be: {} record {}",
                                     shell_word(own_command()), shell_word(file))};
  for (const stale_array& each : stale.arrays)
    raised.suspects.push_back(
        {.name = each.name, .place = each.place, .detail = each.detail, .site = each.site});
  return raised;
}

}  // namespace

judgement before_checks(const measured_run& run) {
  judgement judged{.skipped = run.skipped, .notes = run.notes};
  for (const broken_assertion& broken : run.broken_assertions) {
    judged.findings.push_back(
        {.raised = check::assertion,
         .range = broken.range,
         .message = broken.message,
         .cause = {.owner = "assert:" + broken.statement},
         .suspects = {{.range = broken.range, .name = broken.array, .place = broken.moment}}});
  }
  if (run.stale) judged.findings.push_back(finding_of(*run.stale, run.file));
  return judged;
}

std::string_view explain(skip_reason reason) {
  constexpr auto texts =
      spellings("it uses managed memory, which runs on a GPU only with --allow-managed",
                "a program needs a GPU: the model cannot run it",
                "the planted defect shows only in measured, which has no baseline or no reading on "
                "this device",
                "CTest skipped it", "no test used a GPU");
  return texts[static_cast<std::size_t>(reason)];
}

}  // namespace vramledger
