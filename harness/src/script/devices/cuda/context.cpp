#include "script/devices/cuda/context.hpp"

#include "common/nvml/own_pid.hpp"

namespace vramledger {
namespace {

void hold_plain_block(std::int64_t bytes, const std::function<void()>& meanwhile) {
  CUdeviceptr address = 0;
  VRAMLEDGER_CUDA(cuMemAlloc, &address, static_cast<std::size_t>(bytes));
  meanwhile();
  VRAMLEDGER_CUDA(cuMemFree, address);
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

process_usage::process_usage(const gpu_properties& gpu) : card_(nvml_card::open(gpu.uuid)) {
  if (card_) pid_ = find_own_nvml_pid(*card_, hold_plain_block);
}

std::optional<std::int64_t> process_usage::read_from(source wanted) {
  if (!pid_) return std::nullopt;
  const std::int64_t free = alone_ ? free_on_current_card() : 0;
  if (alone_ && wanted != source::nvml && last_own_ && free == last_free_) return last_own_;
  const std::optional<std::int64_t> own = card_->bytes_of(*pid_);
  if (own && last_own_ && *own - *last_own_ != last_free_ - free) alone_ = false;
  last_free_ = free;
  return last_own_ = own;
}

}  // namespace vramledger
