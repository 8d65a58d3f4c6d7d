#pragma once

#include <array>

#include "ledger/frames/frame_reader.hpp"

namespace vramledger {

// An optimiser turns a function's last call into a jump, which leaves no frame. The last array of a
// setup routine would then be blamed on the routine's caller. This restores such a frame where
// DWARF's call sites leave no doubt: the caller called a function that is not on the stack, and
// exactly one of that function's tail calls leads to the next frame.
class tail_call_finder {
 public:
  tail_call_finder(frame_reader& reader, const stack_table& stacks)
      : reader_(reader), stacks_(stacks) {}

  // Frames come innermost first.
  std::vector<stack_frame> with_tail_calls(std::span<const stack_frame> frames);

 private:
  frame_reader& reader_;
  const stack_table& stacks_;
  // By the addresses of the frames on both sides.
  std::map<std::array<std::uint64_t, 2>, std::vector<stack_frame>> jumps_between_;
};

}  // namespace vramledger
