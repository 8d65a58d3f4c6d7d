#include "script/devices/model_device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/limits.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

// These bases keep the two heaps' addresses apart. Any other block's address is just a serial
// number.
constexpr std::uint64_t packed_base = std::uint64_t{1} << 62U;
constexpr std::uint64_t mem_pool_base = std::uint64_t{2} << 62U;

}  // namespace

model_device::model_device(model_profile profile, capacity limit)
    : profile_(std::move(profile)),
      limit_(limit),
      packed_(profile_.granule),
      mem_pool_(profile_.pool_page) {}

device_identity model_device::identity() const {
  return {.profile = "model-" + profile_.name,
          .name = profile_.card,
          .predicted = true,
          .capacity = static_cast<double>(profile_.capacity),
          .environment = {.driver = "model", .toolkit = "model", .module_loading = "model"}};
}

std::int64_t model_device::held() const {
  return packed_.held() + mem_pool_.held() + whole_granules_ + stack_bytes_ + stream_bytes_ +
         (launched_ ? profile_.first_launch : 0);
}

// Managed memory counts too, since scripts may not oversubscribe a real card either.
void model_device::require_room(std::int64_t asked) const {
  const std::int64_t over =
      held() + managed_ + profile_.context + profile_.reserved - profile_.capacity;
  if (limit_ == capacity::unlimited || over <= 0) return;
  throw out_of_memory(fmt::format("out of memory: {} more would not fit the {} of this card, by {}",
                                  format_bytes(asked), format_bytes(profile_.capacity),
                                  format_bytes(over)));
}

std::uint64_t model_device::allocate(memory_kind kind, std::int64_t bytes) {
  const std::int64_t aligned = round_up(bytes, profile_.alignment);
  std::uint64_t address = ++handles_;
  if (kind == memory_kind::async) {
    address = mem_pool_base + static_cast<std::uint64_t>(mem_pool_.allocate(aligned));
  } else if (kind == memory_kind::device && aligned <= profile_.granule) {
    address = packed_base + static_cast<std::uint64_t>(packed_.allocate(aligned));
  } else if (kind == memory_kind::managed) {
    managed_ += bytes;
  } else if (kind != memory_kind::pinned) {
    whole_granules_ += round_up(bytes, profile_.granule);
  }
  require_room(bytes);
  return address;
}

void model_device::release(memory_kind kind, buffer memory) {
  const std::int64_t aligned = round_up(memory.bytes, profile_.alignment);
  if (kind == memory_kind::async) {
    mem_pool_.release({static_cast<std::int64_t>(memory.address - mem_pool_base), aligned});
    mem_pool_.shrink_to(mem_pool_threshold_);
  } else if (kind == memory_kind::device && aligned <= profile_.granule) {
    packed_.release({static_cast<std::int64_t>(memory.address - packed_base), aligned});
  } else if (kind == memory_kind::managed) {
    managed_ -= memory.bytes;
  } else if (kind != memory_kind::pinned) {
    whole_granules_ -= round_up(memory.bytes, profile_.granule);
  }
}

void model_device::set_mem_pool_threshold(std::int64_t bytes) {
  mem_pool_threshold_ = bytes;
  mem_pool_.shrink_to(bytes);
}

// The context has room for one stream, and a destroyed stream's memory is kept for the next.
std::uint64_t model_device::create(object_kind kind) {
  if (kind == object_kind::stream) {
    stream_bytes_ =
        std::max(stream_bytes_, round_up(streams_++ * profile_.stream, profile_.granule));
    require_room(profile_.stream);
  }
  return ++handles_;
}

void model_device::destroy(object_kind kind, std::uint64_t) {
  if (kind == object_kind::stream) --streams_;
}

bool model_device::compute(kernel_kind, std::span<const buffer>) {
  launched_ = true;
  require_room(profile_.first_launch);
  return true;
}

bool model_device::use_stack(std::int64_t frame_bytes) {
  const std::int64_t extra =
      std::max<std::int64_t>(0, round_up(frame_bytes, 8) - profile_.default_stack);
  stack_bytes_ =
      std::max(stack_bytes_, round_up(extra * profile_.resident_threads, profile_.granule));
  require_room(stack_bytes_);
  return true;
}

}  // namespace vramledger
