#include "predict/recording/driver_overhead.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "script/language/script.hpp"

namespace vramledger {

std::optional<std::int64_t> driver_overhead_of(const measurement& figures) {
  if (!figures[gauge::measured].known()) return std::nullopt;
  double at_peak = 0;
  double between_steps = 0;
  for (const block_group& group : figures.blocks) {
    if (group.role != block_role::driver) continue;
    at_peak += group.at_peak;
    between_steps += group.bytes.or_zero(number::steady);
  }
  return round_up(static_cast<std::int64_t>(std::max({at_peak, between_steps, 0.0})), mib);
}

std::int64_t driver_overhead_of(const script& recorded) {
  std::int64_t bytes = 0;
  if (!recorded.setup.body) return bytes;
  for (const operation& each : *recorded.setup.body) {
    if (const auto* overhead = std::get_if<op::overhead>(&each.action))
      bytes += std::clamp<std::int64_t>(overhead->bytes.constant().value_or(0), 0,
                                        limits::bytes - bytes);
  }
  return bytes;
}

std::vector<stale_array> rise_of_driver_overhead(const case_spec& recorded,
                                                 const measured_run& run) {
  const std::optional<std::int64_t> in_program = driver_overhead_of(run.figures);
  if (!in_program || recorded.recorded->context == 0 ||
      recorded.recorded->device != run.device.profile)
    return {};
  const auto in_case =
      static_cast<double>(recorded.recorded->context + driver_overhead_of(*recorded.operations));
  const double now = run.figures.context.value_or(0) + static_cast<double>(*in_program);
  // Recording again keeps each of the two figures while it is within the noise, so each may be off
  // by that much.
  if (now - in_case <= 2 * driver_noise + in_case / 100) return {};
  return {{"the context and " + std::string(title_of(block_role::driver)),
           fmt::format("{}, which is {} more than in the case", format_bytes(now),
                       format_bytes(now - in_case))}};
}

}  // namespace vramledger
