// The vramledger_log_* functions, with which a production run logs its own GPU memory.

#include <fmt/core.h>

#include <atomic>

#include "common/data/rules.hpp"
#include "common/support/text.hpp"
#include "library/counting.hpp"
#include "library/logger.hpp"
#include "library/own_usage.hpp"
#include "script/devices/current_gpu.hpp"
#include "script/devices/gpu_list.hpp"

namespace vramledger {
namespace {

constexpr double rise_factor = 1.15;
constexpr std::int64_t not_yet = -1;

std::atomic<std::int64_t> used_at_start{not_yet};
std::atomic<std::int64_t> first_steady{not_yet};
std::atomic<std::int64_t> last_warned{0};
std::atomic<bool> said_unavailable{false};

struct usage {
  std::int64_t used = 0;
  std::string text;
};

std::optional<usage> usage_of_current_gpu() {
  const std::optional<int> ordinal = current_ordinal();
  for (const gpu_properties& gpu : ordinal ? find_gpus().gpus : std::vector<gpu_properties>{}) {
    if (const auto used = gpu.ordinal == ordinal ? own_bytes_on(gpu) : std::nullopt) {
      return usage{*used,
                   fmt::format("{} in use of {}", format_bytes(*used), format_bytes(gpu.memory))};
    }
  }
  return std::nullopt;
}

template <class Report>
vramledger_status with_usage(Report report) {
  return guarded([&] {
    if (const std::optional<usage> now = usage_of_current_gpu()) return report(*now);
    if (!said_unavailable.exchange(true)) {
      const char* why = current_ordinal() ? "the driver gives no figure for this process"
                                          : "this thread has no CUDA context";
      log_message(VRAMLEDGER_INFO,
                  ("GPU memory: unavailable (" + why_no_driver().value_or(why) + ")").c_str());
    }
    return VRAMLEDGER_UNAVAILABLE;
  });
}

vramledger_status inform(const std::string& message) {
  log_message(VRAMLEDGER_INFO, message.c_str());
  return VRAMLEDGER_OK;
}

vramledger_status warn(const std::string& message) {
  log_message(VRAMLEDGER_WARNING, message.c_str());
  return VRAMLEDGER_EXCEEDED;
}

}  // namespace
}  // namespace vramledger

using namespace vramledger;

vramledger_status vramledger_log_start() {
  return with_usage([](const usage& now) {
    used_at_start = now.used;
    first_steady = not_yet;
    return inform("GPU memory at the start: " + now.text);
  });
}

vramledger_status vramledger_log_state() {
  return with_usage([](const usage& now) {
    if (used_at_start == not_yet)
      return misuse("vramledger_log_state needs vramledger_log_start before the state is mapped");
    const std::int64_t state = now.used - used_at_start;
    const std::optional<std::int64_t> counted = counted_bytes();
    inform(fmt::format("GPU state: {} mapped, {} counted; {}", format_bytes(state),
                       counted ? format_bytes(*counted) : "nothing", now.text));
    if (!counted || static_cast<double>(state) <= loosest_estimate(static_cast<double>(*counted)))
      return VRAMLEDGER_OK;
    return warn(
        fmt::format("the mapped state is {} above its count, past 1.25 x counted + 64 MiB: an "
                    "array is probably missing from the count. "
                    "vramledger exec names it",
                    format_bytes(state - *counted)));
  });
}

// The first warning comes at 15% above the first sample, and each further one at 15% above the last
// warning, so that a long run's log stays readable.
vramledger_status vramledger_log_sample(const char* when) {
  return with_usage([&](const usage& now) {
    inform(fmt::format("GPU memory {}: {}", when != nullptr ? printable(trimmed(when)) : "now",
                       now.text));
    if (std::int64_t unset = not_yet; first_steady.compare_exchange_strong(unset, now.used))
      last_warned = now.used;
    const auto has_risen_over = [&](std::int64_t level) {
      return static_cast<double>(now.used) > rise_factor * static_cast<double>(level);
    };
    if (!has_risen_over(last_warned))
      return has_risen_over(first_steady) ? VRAMLEDGER_EXCEEDED : VRAMLEDGER_OK;
    last_warned = now.used;
    return warn(fmt::format(
        "GPU memory in use has risen by {}, more than 15% over the first steady sample of {}",
        format_bytes(now.used - first_steady), format_bytes(first_steady.load())));
  });
}
