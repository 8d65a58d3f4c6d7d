#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Lists the machine's GPUs and their properties.

namespace vramledger {

struct gpu_properties {
  int ordinal = 0;  // CUDA's, in this process; only the UUID identifies a card
  std::string name;
  std::string uuid;
  int major = 0;
  int minor = 0;
  std::int64_t memory = 0;
  std::optional<std::int64_t> free_memory;
  int clock_khz = 0;
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int constant_memory = 0;
  int shared_memory_per_block = 0;
  int registers_per_block = 0;

  // FP32. Unknown for an architecture that we have no figure for.
  [[nodiscard]] std::optional<int> cores() const;
  [[nodiscard]] std::optional<double> gflops() const;
};

struct gpu_list {
  std::vector<gpu_properties> gpus;  // fastest first, then by memory
  std::string why_empty;
  bool is_broken = false;  // a driver is installed but fails, and not merely for lack of a GPU
};

void sort_fastest_first(std::vector<gpu_properties>& gpus);

// Starts the driver, but makes no context.
gpu_list find_gpus();

// Why there can be no GPU, if that is clear without starting the driver.
std::optional<std::string> why_no_driver();

}  // namespace vramledger
