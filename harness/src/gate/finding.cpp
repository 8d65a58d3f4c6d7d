#include "gate/finding.hpp"

#include <fmt/core.h>

#include <cmath>

#include "common/base/posix.hpp"
#include "common/support/text.hpp"

namespace vramledger {

std::string format_level(gauge measure, double value) {
  return counts_bytes(measure) ? format_bytes(value)
                               : fmt::format("{:.{}g}", value, std::abs(value) < 10 ? 3 : 6);
}

std::string format_range(const std::string& path) {
  return path.empty() ? "(no range)" : path;
}

std::string format_line(const stack_line& frame) {
  return fmt::format("{}:{}", base_name(frame.file), frame.line);
}

std::string format_owner(const block_group& group) {
  return group.site.has_line() ? format_line(group.site.own)
                               : group.name + " in " + format_range(group.range);
}

std::string describe(const debt_entry& debt) {
  const char* unit = debt.is_per_call ? " at each call" : " a step";
  return fmt::format("{} of {} in {}: {}{}{}", name_of(debt.raised), name_of(debt.measure),
                     format_range(debt.range), format_level(debt.measure, debt.value),
                     debt.raised == check::growth ? unit : "",
                     debt.reason.empty() ? "" : " (" + debt.reason + ")");
}

std::vector<std::vector<const finding*>> grouped_by_cause(const std::vector<finding>& findings) {
  std::vector<std::vector<const finding*>> groups;
  std::map<cause_id, std::size_t> positions;
  for (const finding& each : findings) {
    const auto [position, is_new] = positions.try_emplace(each.cause, groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(&each);
  }
  return groups;
}

}  // namespace vramledger
