#include "common/nvml/own_pid.hpp"

#include <unistd.h>

#include <map>

#include "common/base/limits.hpp"

namespace vramledger {
namespace {

std::map<unsigned, std::int64_t> bytes_by_pid(const nvml_card& card) {
  std::map<unsigned, std::int64_t> bytes;
  for (const nvml_card::process& each : card.processes()) bytes[each.pid] = each.bytes;
  return bytes;
}

}  // namespace

std::optional<unsigned> find_own_nvml_pid(const nvml_card& card, const memory_probe& hold) {
  for (const std::int64_t probe : {6 * mib, 14 * mib, 22 * mib}) {
    const auto before = bytes_by_pid(card);
    std::map<unsigned, std::int64_t> during;
    hold(probe, [&] { during = bytes_by_pid(card); });
    auto after = bytes_by_pid(card);

    std::vector<unsigned> matching;
    for (const auto& [pid, bytes] : before) {
      if (during[pid] != bytes + probe || after[pid] != bytes) continue;
      if (pid == static_cast<unsigned>(getpid())) return pid;
      matching.push_back(pid);
    }
    if (matching.size() == 1) return matching[0];
  }
  return std::nullopt;
}

}  // namespace vramledger
