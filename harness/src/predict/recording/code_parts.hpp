#pragma once

#include <span>
#include <vector>

#include "predict/recording/step_cuts.hpp"

// Finds a program's loops in its traces. A site has its whole call stack, so one that comes twice
// lies in a loop, and so does all that comes between.

namespace vramledger {

// The traces follow no structure that a script can hold block by block.
struct irregular_program {};

// One pass of the program through a part of its code, which may have done nothing.
struct execution {
  std::size_t run = 0;
  std::span<const trace_event> events;
  std::vector<std::int64_t> iterations;  // of the loops around it, the outermost first
};

using execution_list = std::vector<execution>;

// One allocation, one free, or one loop.
struct code_part {
  bool is_loop = false;
  execution_list executions;  // one for each passage of the code around it
};

// In the program's order. Throws irregular_program if the passages have no one order.
std::vector<code_part> parts_of(const execution_list& all);

// For each passage of a loop, the events of each of its turns.
using iteration_lists = std::vector<std::vector<std::span<const trace_event>>>;
iteration_lists iterations_of(const execution_list& loop);

}  // namespace vramledger
