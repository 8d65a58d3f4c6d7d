#pragma once

#include <optional>

#include "common/nvml/nvml.hpp"
#include "script/devices/cuda/driver.hpp"
#include "script/devices/gpu_list.hpp"

// The CUDA context that a script runs in, and the reading of its memory.

namespace vramledger {

// A card's primary context, current on this thread. Releasing it frees all that was made in it.
class primary_context {
 public:
  explicit primary_context(int ordinal);
  primary_context(const primary_context&) = delete;
  primary_context& operator=(const primary_context&) = delete;
  ~primary_context();

  [[nodiscard]] CUdevice card() const { return card_; }

 private:
  CUdevice card_ = 0;
};

std::int64_t free_on_current_card();

// Reads how much this process holds on the current context's card, even if other processes use the
// card too. NVML is slow, so a reading is reused while the card's free memory stays the same.
class process_usage {
 public:
  explicit process_usage(const gpu_properties& gpu);

  std::optional<std::int64_t> read() { return read_from(source::cache_or_nvml); }
  std::optional<std::int64_t> read_from_nvml() { return read_from(source::nvml); }

 private:
  enum class source { nvml, cache_or_nvml };
  std::optional<std::int64_t> read_from(source wanted);

  std::optional<nvml_card> card_;
  std::optional<unsigned> pid_;
  std::optional<std::int64_t> last_own_;
  std::int64_t last_free_ = 0;
  bool alone_ = true;  // the card's free memory has so far changed only with our usage
};

}  // namespace vramledger
