// Measures a card's model profile, by making small allocations and reading what the driver then
// holds.

#include <algorithm>

#include "common/base/limits.hpp"
#include "common/nvml/nvml.hpp"
#include "script/devices/real_device.hpp"

namespace vramledger {
namespace {

class probe {
 public:
  explicit probe(real_device& card) : card_(card) {}

  template <class Action>
  std::int64_t cost_of(Action action) {
    const std::int64_t before = held();
    action();
    return held() - before;
  }

  struct byte_cost {
    std::int64_t held = 0;     // what the driver takes for the first allocation of one byte
    std::int64_t spacing = 0;  // between the addresses of two such allocations
  };

  byte_cost first_byte(memory_kind kind) {
    std::uint64_t first = 0;
    const std::int64_t cost = cost_of([&] { first = card_.allocate(kind, 1); });
    const std::uint64_t second = card_.allocate(kind, 1);
    card_.release(kind, {second, 1});
    card_.release(kind, {first, 1});
    return {
        .held = cost,
        .spacing = static_cast<std::int64_t>(std::max(first, second) - std::min(first, second))};
  }

 private:
  std::int64_t held() {
    card_.synchronize();
    if (const auto bytes = card_.bytes_above_context()) return *bytes;
    throw device_error(
        "the driver gives no figure for this process; calibrate outside a container");
  }

  real_device& card_;
};

}  // namespace

model_profile calibrate(const gpu_properties& gpu) {
  const std::unique_ptr<real_device> card = open_gpu(gpu, {});
  probe measure(*card);
  model_profile profile{
      .name = profile_of_card(gpu.name), .card = gpu.name, .capacity = gpu.memory};
  const probe::byte_cost plain = measure.first_byte(memory_kind::device);
  profile.granule = plain.held;
  profile.alignment = plain.spacing;
  profile.context = card->context_bytes().value_or(0);
  profile.default_stack = card->default_stack_bytes();

  std::int64_t of_other_processes = -profile.context;
  if (const auto listed = nvml_card::open(gpu.uuid)) {
    for (const nvml_card::process& each : listed->processes()) of_other_processes += each.bytes;
  }
  // The driver never hands out the last granule that it reports as free.
  profile.reserved = std::max<std::int64_t>(0, gpu.memory - card->free_bytes() - profile.context -
                                                   of_other_processes) +
                     profile.granule;
  profile.pool_page = measure.first_byte(memory_kind::async).held;

  const buffer array{card->allocate(memory_kind::device, mib), mib};
  profile.first_launch = measure.cost_of([&] { card->compute(kernel_kind::fill, {&array, 1}); });

  constexpr std::int64_t streams = 512;
  card->create(object_kind::stream);
  profile.stream = measure.cost_of([&] {
    for (std::int64_t count = 0; count < streams; ++count) card->create(object_kind::stream);
  }) / streams;

  // With this size, the stacks of all resident threads fill a whole number of granules on any card.
  constexpr std::int64_t extra_stack = 4 * kib;
  profile.resident_threads =
      measure.cost_of([&] { card->use_stack(profile.default_stack + extra_stack); }) / extra_stack;
  if (profile.granule <= 0 || profile.pool_page <= 0 || profile.resident_threads <= 0) {
    throw device_error(
        "the driver's figures did not follow the probes, so this card cannot be calibrated");
  }
  return profile;
}

}  // namespace vramledger
