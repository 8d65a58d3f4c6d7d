#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/data/call_site.hpp"
#include "common/data/memory_kind.hpp"

// The input of `record`: every allocation and free of a run, in order.

namespace vramledger {

// One place that allocates: a call stack, with a label, a range and a kind of memory.
struct trace_site {
  std::uint64_t identity = 0;       // the same in every run of one build
  std::uint64_t line_identity = 0;  // also equal for a call's inlined or unrolled copies
  std::string label;
  std::string range;
  memory_kind kind = memory_kind::device;
  call_site where;
};

struct trace_event {
  [[nodiscard]] bool is_free() const { return bytes < 0; }

  std::uint32_t site = 0;        // an index into `block_trace::sites`
  std::uint32_t block = 0;       // numbered in the order of allocation
  std::int64_t bytes = 0;        // negative for a free
  std::int64_t steps_begun = 0;  // so far; each launch of a step kernel begins one
};

// The trace of one process on one GPU. It has a pool's blocks, and not its chunks.
struct block_trace {
  std::vector<trace_site> sites;
  std::vector<trace_event> events;
  std::int64_t steps = 0;
  bool steps_are_launches = false;      // if so, each step really began somewhat before its launch
  std::size_t end_of_marked_steps = 0;  // the number of events when the last marked step ended
};

}  // namespace vramledger
