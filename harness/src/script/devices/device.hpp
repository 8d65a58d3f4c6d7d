#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "common/base/names.hpp"
#include "common/data/allocator_sizes.hpp"
#include "common/data/device_identity.hpp"
#include "common/data/memory_kind.hpp"

// The interface through which a script uses a GPU or the model of one.

namespace vramledger {

enum class object_kind : std::uint8_t { stream, sync_event, graph };
constexpr auto names_of(object_kind) {
  return spellings("stream", "event", "graph");
}

enum class kernel_kind : std::uint8_t { fill, triad, stencil, reduce };
constexpr auto names_of(kernel_kind) {
  return spellings("fill", "triad", "stencil", "reduce");
}

enum class side : std::uint8_t { device, host };
constexpr auto names_of(side) {
  return spellings("device", "host");
}

enum class advice_kind : std::uint8_t {
  preferred_location,
  accessed_by,
  read_mostly,
  unset_preferred_location,
  unset_accessed_by,
  unset_read_mostly
};
constexpr auto names_of(advice_kind) {
  return spellings("preferred_location", "accessed_by", "read_mostly", "unset_preferred_location",
                   "unset_accessed_by", "unset_read_mostly");
}

struct buffer {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
};

// The run cannot go on. The text gives the cause and the remedy.
class device_error : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class out_of_memory : public device_error {
  using device_error::device_error;
};

// What a script can ask of a GPU. Buffers are never empty.
class device {
 public:
  device() = default;
  device(const device&) = delete;
  device& operator=(const device&) = delete;
  virtual ~device() = default;

  [[nodiscard]] virtual device_identity identity() const = 0;
  [[nodiscard]] virtual allocator_sizes sizes() const = 0;
  // Both are unknown where the driver has no figure for this process.
  [[nodiscard]] virtual std::optional<std::int64_t> context_bytes() const = 0;
  virtual std::optional<std::int64_t> bytes_above_context() = 0;

  virtual std::uint64_t allocate(memory_kind kind, std::int64_t bytes) = 0;
  virtual void release(memory_kind kind, buffer memory) = 0;
  // These two are for the stream-ordered pool. It keeps up to its threshold when blocks are freed.
  virtual void set_mem_pool_threshold(std::int64_t bytes) = 0;
  virtual void trim_mem_pool(std::int64_t bytes) = 0;

  virtual std::uint64_t create(object_kind kind) = 0;
  virtual void destroy(object_kind kind, std::uint64_t handle) = 0;

  // Copies between a device array and its host copy.
  virtual void copy(buffer memory, side to) = 0;
  virtual void write_pointers(buffer table, std::span<const buffer> targets) = 0;
  virtual void prefetch(buffer managed, side to) = 0;
  virtual void advise(buffer managed, advice_kind advice, side location) = 0;

  // These two return whether the kernel's result was right. The first array is the output.
  virtual bool compute(kernel_kind kernel, std::span<const buffer> arrays) = 0;
  virtual bool use_stack(std::int64_t frame_bytes) = 0;

  virtual void set_profiler(bool on) = 0;
  virtual void synchronize() = 0;
};

}  // namespace vramledger
