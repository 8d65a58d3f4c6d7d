#pragma once

#include <cstddef>
#include <cstdint>

namespace vramledger {

// Every extension of NVTX introduces itself with this.
struct nvtx_extension {
  struct slot_segment {
    std::size_t id;
    std::size_t slot_count;
    std::intptr_t* slots;
  };

  template <class Slot, class Function>
  void set(Slot which, Function* function) const {
    const auto index = static_cast<std::size_t>(which);
    if (segment_count > 0 && index < segments[0].slot_count)
      segments[0].slots[index] = reinterpret_cast<std::intptr_t>(function);
  }

  std::uint16_t nvtx_version;
  std::uint16_t own_bytes;
  std::uint16_t module;
  std::uint16_t revision;
  std::size_t segment_count;
  slot_segment* segments;
};

}  // namespace vramledger
