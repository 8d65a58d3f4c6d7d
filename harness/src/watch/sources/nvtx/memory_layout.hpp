#pragma once

#include <nvtx3/nvToolsExt.h>

#include <cstddef>
#include <cstdint>

// What we use of NVTX's memory extension. As with the payload extension, older toolkits lack its
// header. nvtx_memory.cpp drives it through the real one where there is that.
namespace vramledger::nvtx_memory {

inline constexpr std::uint16_t memory_module = 1;
inline constexpr std::uint16_t known_revision = 0x0102;

enum class slot : std::uint8_t {
  register_heap,
  unregister_heap,
  reset_heap,
  register_regions,
  resize_regions,
  unregister_regions,
  name_regions
};

inline constexpr std::uint32_t is_virtual_range = 1;

struct virtual_range {
  std::size_t bytes;
  std::uint64_t address;
};

struct heap_description {
  static constexpr std::uint32_t is_sub_allocator = 1;

  std::uint32_t head;
  std::uint32_t reserved;
  std::uint32_t usage;
  std::uint32_t type;
  std::size_t range_bytes;
  const virtual_range* range;
  std::uint32_t category;
  std::uint32_t name_type;
  nvtxMessageValue_t name;
};

// Elements lie `stride` bytes apart, so that later revisions can make them longer.
template <class Element>
struct elements {
  template <class Visit>
  void each(Visit visit) const {
    for (std::size_t index = 0; first != nullptr && index < count; ++index)
      visit(*reinterpret_cast<const Element*>(first + index * stride));
  }

  std::size_t count;
  std::size_t stride;
  const char* first;
};

struct new_regions {
  std::uint32_t head;
  std::uint32_t type;
  std::uint64_t heap;
  elements<virtual_range> ranges;
  std::uint64_t* handles;
};

struct resized_regions {
  std::uint32_t head;
  std::uint32_t type;
  elements<virtual_range> ranges;
};

inline constexpr std::uint32_t is_by_handle = 2;  // or else by address

struct gone_regions {
  std::uint32_t head;
  std::uint32_t reference_type;
  elements<std::uint64_t> references;
};

struct region_name {
  std::uint32_t reference_type;
  std::uint32_t name_type;
  std::uint64_t reference;
  nvtxMessageValue_t name;
};

struct named_regions {
  std::uint32_t head;
  std::uint32_t reserved;
  elements<region_name> names;
};

}  // namespace vramledger::nvtx_memory
