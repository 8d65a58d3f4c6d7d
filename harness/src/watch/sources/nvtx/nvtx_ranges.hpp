#pragma once

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "common/base/padding.hpp"
#include "watch/core/intake.hpp"

// The four things that every kind of NVTX range call comes down to. `read_name(std::string&)` gives
// the name, and may keep it in that string. It runs inside the watcher, where it may throw.

namespace vramledger::nvtx_ranges {

// The handles of the domains that are libraries'. Used inside the watcher, and never destroyed.
inline std::vector<const void*>& domains_of_libraries() {
  static auto& handles = *new std::vector<const void*>;
  return handles;
}

template <class ReadName>
void begin(intake& in, const void* domain, std::uint64_t id, ReadName read_name) {
  std::string storage;
  const bool belongs_to_library =
      domain != nullptr && std::ranges::count(domains_of_libraries(), domain) > 0;
  in.emit(events::range_begin{.name = without_padding(read_name(storage)),
                              .domain = reinterpret_cast<std::uint64_t>(domain),
                              .id = id,
                              .belongs_to_library = belongs_to_library});
}

// Returns the range's depth.
template <class ReadName>
[[gnu::flatten]] int push(const void* domain, ReadName read_name) {
  int depth = 0;
  with_intake([&](intake& in) {
    depth = in.open_ranges();
    begin(in, domain, 0, read_name);
  });
  return depth;
}

// Returns the range's depth, or -1 if none was open.
[[gnu::flatten]] inline int pop(const void* domain) {
  int depth = -1;
  with_intake([&](intake& in) {
    const int before = in.open_ranges();
    in.emit(events::range_end{reinterpret_cast<std::uint64_t>(domain)});
    if (in.open_ranges() < before) depth = before - 1;
  });
  return depth;
}

inline std::atomic<std::uint64_t> latest_id{0};

template <class ReadName>
std::uint64_t start(const void* domain, ReadName read_name) {
  const std::uint64_t id = ++latest_id;
  with_intake([&](intake& in) { begin(in, domain, id, read_name); });
  return id;
}

inline void end(std::uint64_t id) {
  if (id != 0) with_intake([&](intake& in) { in.emit(events::range_end{.id = id}); });
}

}  // namespace vramledger::nvtx_ranges
