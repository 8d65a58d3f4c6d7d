#pragma once

#include <algorithm>

#include "common/data/event.hpp"
#include "ledger/catalog/table.hpp"

namespace vramledger {

struct loaded_module {
  text_id path;
  std::uint64_t base;
  std::int64_t modified_at;  // of its file, when the watcher first saw it
};

inline constexpr std::uint32_t no_module = 0;

// Either an address in a module, for the symbolizer, or a `named_frame` if it has no module.
struct stack_frame {
  std::uint64_t address;  // inside the call instruction
  std::uint32_t module;
  text_id function;
  text_id file;
  std::int32_t line;
  bool operator==(const stack_frame&) const = default;
};

// The distinct call stacks of a process. Row 0 of `stacks` and of `modules` stands for none.
struct stack_table {
  struct extent {
    std::uint32_t first_frame;
    std::uint32_t size;
  };

  // Innermost first.
  [[nodiscard]] std::span<const stack_frame> frames_of(stack_id stack) const {
    return {&frames[stacks[stack].first_frame], stacks[stack].size};
  }

  // Whether a table from a file is safe to read.
  [[nodiscard]] bool is_valid() const {
    const auto lies_in_frames = [&](const extent& stack) {
      return stack.size <= limits::stack_depth && stack.first_frame <= frames.size() &&
             stack.size <= frames.size() - stack.first_frame;
    };
    const auto names_a_module = [&](const stack_frame& frame) {
      return frame.module < modules.size();
    };
    return stacks.has_valid_size() && modules.has_valid_size() && frames.has_valid_size() &&
           std::ranges::all_of(stacks.rows(), lies_in_frames) &&
           std::ranges::all_of(frames.rows(), names_a_module);
  }

  fixed_table<extent, limits::stacks> stacks;
  fixed_table<loaded_module, limits::modules> modules;
  text_table texts;
  fixed_table<stack_frame, limits::frames> frames;
};

}  // namespace vramledger
