#pragma once

#include <optional>

#include "common/nvml/nvml.hpp"
#include "script/devices/cuda/driver.hpp"
#include "script/devices/gpu_list.hpp"

namespace vramledger {

// A card's primary context, current on this thread. Its end frees all that was made in it.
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

// Reads what this process holds on the current context's card, whoever else uses it.
class process_gauge {
 public:
  explicit process_gauge(const gpu_properties& gpu);

  // `settled` forces a look at NVML, where the fast reading might otherwise do.
  std::optional<std::int64_t> read(bool settled);

 private:
  std::optional<nvml_card> card_;
  std::optional<unsigned> pid_;
  std::optional<std::int64_t> last_own_;
  std::int64_t last_free_ = 0;
  bool alone_ = true;  // the card's figure has so far moved only with ours
};

}  // namespace vramledger
