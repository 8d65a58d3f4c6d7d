#pragma once

#include <cstdint>
#include <string>

#include "common/data/allocator_sizes.hpp"

namespace vramledger {

// A card as the model sees it. `calibrate` measures these; sizes are bytes.
struct model_profile {
  std::string name;
  std::string card;
  std::int64_t capacity = 0;
  std::int64_t context = 0;   // an empty context, as NVML shows it for the process
  std::int64_t reserved = 0;  // what even a process alone on the card cannot allocate
  std::int64_t resident_threads = 0;
  std::int64_t default_stack = 0;  // a thread's stack that the context already holds
  std::int64_t alignment = 0;
  std::int64_t granule = 0;       // the unit in which the driver takes memory
  std::int64_t pool_page = 0;     // the unit in which the stream-ordered pool does
  std::int64_t stream = 0;        // the cost of each stream after the first
  std::int64_t first_launch = 0;  // the cost of the first kernel launch

  [[nodiscard]] allocator_sizes sizes() const { return {granule, pool_page}; }
};

inline constexpr const char* default_model = "h100";

// By the name of an embedded card, or the path of a file.
model_profile load_model_profile(const std::string& name_or_file);
std::string text_of(const model_profile& profile);

}  // namespace vramledger
