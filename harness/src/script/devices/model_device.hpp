#pragma once

#include "script/devices/device.hpp"
#include "script/devices/model_heaps.hpp"
#include "script/devices/model_profile.hpp"

namespace vramledger {

// Predicts what the driver would hold. It keeps no data and runs no kernels.
class model_device final : public device {
 public:
  // An unlimited device finds a script's whole peak, even if no card is that large.
  enum class capacity { enforced, unlimited };

  model_device(model_profile profile, capacity limit);

  [[nodiscard]] device_identity identity() const override;
  [[nodiscard]] allocator_sizes sizes() const override { return profile_.sizes(); }
  [[nodiscard]] std::optional<std::int64_t> context_bytes() const override {
    return profile_.context;
  }
  std::optional<std::int64_t> bytes_above_context() override { return held(); }

  std::uint64_t allocate(memory_kind kind, std::int64_t bytes) override;
  void release(memory_kind kind, buffer memory) override;
  void set_mem_pool_threshold(std::int64_t bytes) override;
  void trim_mem_pool(std::int64_t bytes) override { mem_pool_.trim(bytes); }

  std::uint64_t create(object_kind kind) override;
  void destroy(object_kind kind, std::uint64_t handle) override;

  void copy(buffer, side) override {}
  void write_pointers(buffer, std::span<const buffer>) override {}
  void prefetch(buffer, side) override {}
  void advise(buffer, advice_kind, side) override {}

  bool compute(kernel_kind kernel, std::span<const buffer> arrays) override;
  bool use_stack(std::int64_t frame_bytes) override;

  void set_profiler(bool) override {}
  void synchronize() override {}

 private:
  [[nodiscard]] std::int64_t held() const;
  void require_room(std::int64_t asked) const;

  model_profile profile_;
  capacity limit_;
  packed_heap packed_;
  mem_pool_heap mem_pool_;
  std::int64_t mem_pool_threshold_ = 0;
  std::int64_t whole_granules_ = 0;
  std::int64_t managed_ = 0;
  std::int64_t stack_bytes_ = 0;
  std::int64_t streams_ = 0;
  std::int64_t stream_bytes_ = 0;
  bool launched_ = false;
  std::uint64_t handles_ = 0;
};

}  // namespace vramledger
