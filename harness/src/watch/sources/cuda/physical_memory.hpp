#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "watch/core/intake.hpp"
#include "watch/sources/cuda/handle_table.hpp"

namespace vramledger {

// What lies behind the handles of cuMemCreate and its relatives. It lives until its last handle,
// its last mapping and its last exported file descriptor are gone, and this emits its release then.
// We number it ourselves: a released handle's value may come again while the memory is still
// mapped.
class physical_memory {
 public:
  // Returns the key under which the caller acquires it.
  block_key create(intake& in, std::uint64_t handle);
  void retain(intake& in, std::uint64_t handle, std::uint64_t address);
  void release(intake& in, std::uint64_t handle, call_time began);

  void map(intake& in, std::uint64_t address, std::uint64_t bytes, std::uint64_t handle);
  void unmap(intake& in, std::uint64_t address, std::uint64_t bytes, call_time began);

  void export_as(std::uint64_t handle, int descriptor);
  // False if the descriptor is none of those that this process exported.
  bool import_own(intake& in, std::uint64_t handle, int descriptor);
  // No call tells us when a descriptor is closed, so we look.
  void notice_closed_descriptors(intake& in) {
    if (!held_by_descriptors_alone_.empty()) poll_descriptors(in);
  }

 private:
  using id = std::uint64_t;

  struct memory {
    std::int64_t holders = 0;  // handles and mappings
    std::vector<int> descriptors;
  };
  struct handle_state {
    id held = 0;
    std::int64_t references = 0;
  };
  struct window {
    std::uint64_t end = 0;
    id shown = 0;
    call_time made = 0;
  };

  void add_reference(intake& in, std::uint64_t handle, id held);
  void drop_references(intake& in, id held, std::int64_t holders);
  [[nodiscard]] bool is_still_export_of(int descriptor, id held) const;
  void poll_descriptors(intake& in);

  id latest_ = 0;
  std::unordered_map<id, memory> live_;
  handle_table<handle_state> handles_;
  std::map<std::uint64_t, window> windows_;  // by their first address
  std::unordered_map<int, id> exports_;      // the latest through each descriptor
  std::set<id> held_by_descriptors_alone_;
};

}  // namespace vramledger
