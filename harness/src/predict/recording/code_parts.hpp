#pragma once

#include <span>
#include <vector>

#include "predict/recording/step_cuts.hpp"

// Finds a program's loops in its traces. A site includes its whole call stack, so a site that comes
// twice lies in a loop, and so does everything in between.

namespace vramledger {

// Thrown if the traces follow no structure that a script can hold block by block.
struct irregular_program {};

// One execution of a part of the program's code. It has no events if that part was skipped.
struct execution {
  std::size_t run = 0;
  std::span<const trace_event> events;
  std::vector<std::int64_t> iterations;  // of the loops around it, the outermost first
};

using execution_list = std::vector<execution>;

// One allocation, one free, or one loop.
struct code_part {
  bool is_loop = false;
  execution_list executions;  // one for each execution of the code around it
};

// Splits code into its parts, in the program's order. Throws irregular_program if the executions
// disagree on that order.
std::vector<code_part> parts_of(const execution_list& all);

// For each execution of a loop, the events of each of its iterations.
using iteration_lists = std::vector<std::vector<std::span<const trace_event>>>;
iteration_lists iterations_of(const execution_list& loop);

}  // namespace vramledger
