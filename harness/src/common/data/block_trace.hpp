#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/data/call_site.hpp"
#include "common/data/memory_kind.hpp"

namespace vramledger {

// One place that allocates: a call stack, with a label, a range and a kind of memory.
struct trace_site {
  std::uint64_t identity = 0;       // the same in every run of one build
  std::uint64_t line_identity = 0;  // also the same for the copies that a compiler makes of a call
  std::string label;
  std::string range;
  memory_kind kind = memory_kind::device;
  call_site where;
};

struct trace_event {
  [[nodiscard]] bool is_free() const { return bytes < 0; }

  std::uint32_t site = 0;
  std::uint32_t block = 0;  // numbered in the order of allocation
  std::int64_t bytes = 0;
  std::int64_t steps_begun = 0;  // or how often the step's kernel has run
};

// The allocations and frees of one process on one GPU, in order. A pool's blocks stand in place of
// its memory.
struct block_trace {
  std::vector<trace_site> sites;
  std::vector<trace_event> events;
  std::int64_t steps = 0;
  bool steps_are_launches = false;  // which lie somewhere inside their steps
  std::size_t end_of_marked_steps = 0;
};

}  // namespace vramledger
