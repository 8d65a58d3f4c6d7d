#include "device/cuda/context.hpp"

#include <unistd.h>

#include <map>

#include "base/limits.hpp"

namespace vramledger {
namespace {

// In a container NVML may show us under the host's id, and a stranger under ours. The entry that
// follows a known allocation up and down is ours.
std::optional<unsigned> prove_own_entry(const nvml_card& card) {
  const auto own_id = static_cast<unsigned>(getpid());
  const auto snapshot = [&] {
    std::map<unsigned, std::int64_t> bytes;
    for (const nvml_card::process& each : card.processes()) bytes[each.pid] = each.bytes;
    return bytes;
  };
  for (const std::int64_t probe : {6 * mib, 14 * mib, 22 * mib}) {
    const auto before = snapshot();
    CUdeviceptr address = 0;
    VRAMLEDGER_CUDA(cuMemAlloc, &address, static_cast<std::size_t>(probe));
    auto during = snapshot();
    VRAMLEDGER_CUDA(cuMemFree, address);
    auto after = snapshot();
    std::vector<unsigned> followed;
    for (const auto& [pid, bytes] : before) {
      if (during[pid] != bytes + probe || after[pid] != bytes) continue;
      if (pid == own_id) return pid;
      followed.push_back(pid);
    }
    if (followed.size() == 1) return followed[0];
  }
  return std::nullopt;
}

}  // namespace

primary_context::primary_context(int ordinal) {
  VRAMLEDGER_CUDA(cuDeviceGet, &card_, ordinal);
  CUcontext context = nullptr;
  VRAMLEDGER_CUDA(cuDevicePrimaryCtxRetain, &context, card_);
  VRAMLEDGER_CUDA(cuCtxSetCurrent, context);
}

primary_context::~primary_context() {
  warn_on_failure(driver().cuDevicePrimaryCtxRelease(card_), "cuDevicePrimaryCtxRelease");
}

std::int64_t free_on_current_card() {
  std::size_t free = 0;
  std::size_t total = 0;
  VRAMLEDGER_CUDA(cuMemGetInfo, &free, &total);
  return static_cast<std::int64_t>(free);
}

process_gauge::process_gauge(const gpu_properties& gpu) : card_(nvml_card::open(gpu.uuid)) {
  if (card_) pid_ = prove_own_entry(*card_);
}

std::optional<std::int64_t> process_gauge::read(bool settled) {
  if (!pid_) return std::nullopt;
  const std::int64_t free = alone_ ? free_on_current_card() : 0;
  if (alone_ && !settled && last_own_ && free == last_free_) return last_own_;
  const std::optional<std::int64_t> own = card_->bytes_of(*pid_);
  if (own && last_own_ && *own - *last_own_ != last_free_ - free) alone_ = false;
  last_free_ = free;
  return last_own_ = own;
}

}  // namespace vramledger
