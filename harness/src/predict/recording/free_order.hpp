#pragma once

#include <span>
#include <vector>

#include "common/data/block_trace.hpp"

// Prepares a trace's frees for a script, which names a block only by its array and its age.

namespace vramledger {

// Sorts each run of consecutive frees, the newest site first. Their order changes no peak, and
// often differs from run to run.
void sort_frees(std::span<trace_event> events);

// How a script could name the block of a free. Blocks of one site and size are interchangeable.
struct free_choices {
  bool can_be_newest = false;
  bool can_be_oldest = false;
  bool is_the_last = false;  // its site has no other live block
};

// By the number of the block.
std::vector<free_choices> choices_of_frees(const std::vector<trace_event>& events);

}  // namespace vramledger
