#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The few questions that the watcher asks of the driver. A CUDA call inside a callback may hang, so
// each is asked on a thread of its own, for which the caller waits only so long.

namespace vramledger {

// Before the first question. False if there is no driver.
bool bind_driver_queries();

struct card_description {
  std::string name;
  std::string uuid;
  std::int64_t capacity = 0;
  std::int64_t resident_threads = 0;
  bool loads_eagerly = false;
};

// Throws if the driver gives no answer.
card_description describe_card(int ordinal);

std::optional<std::int64_t> size_of_block_at(std::uint64_t address) noexcept;

// Of a function or a library's kernel. The text is the driver's. Null if it gives none.
const char* symbol_of_kernel(std::uint64_t handle) noexcept;

// The bytes of local memory that each of the kernel's threads needs. 0 if the driver does not say.
std::int64_t stack_of_kernel(std::uint64_t handle, std::uint64_t context) noexcept;

}  // namespace vramledger
