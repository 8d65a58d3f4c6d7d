#pragma once

#include <array>
#include <optional>
#include <string_view>

// Where each version of CPython keeps its frames, on 64-bit machines. Its functions for that need
// the interpreter's lock, and to wait for that inside an allocator could hang the program. To add a
// version, take these offsets from its headers, and run the tests in python/tests on it.

namespace vramledger {

struct frame_layout {
  std::string_view version;
  // PyCode_Type's tp_basicsize. Free-threaded and reference-tracing builds have another.
  int code_bytes;

  int current_frame;                     // in PyThreadState
  std::optional<int> current_in_cframe;  // where that leads to a _PyCFrame first

  // In a frame.
  int previous;
  int code;
  int instruction;
  bool counts_instructions;  // or else it points into the bytecode, which follows the code object
  std::optional<int> owner;
  int locals;

  // In a code object.
  int flags;
  int first_line;
  int file;
  int name;  // the qualified one, where there is that
  int line_table;

  // In a string, where the characters begin.
  int ascii_text;
  int wider_text;
};

// clang-format off
inline constexpr auto frame_layouts = std::to_array<frame_layout>({
    {"3.10", 176,  24, {},  24, 32, 96, true,  {}, 352,  36, 40, 104, 112, 120,  48, 72},
    {"3.11", 184,  56, 8,   48, 32, 56, false, {},  72,  48, 72, 112, 128, 136,  48, 72},
    {"3.12", 192,  56, 0,    8,  0, 56, false, 70,  72,  48, 68, 112, 128, 136,  40, 56},
    {"3.13", 200,  72, {},   8,  0, 56, false, 70,  72,  48, 68, 112, 128, 136,  40, 56},
    {"3.14", 208,  72, {},   8,  0, 56, false, 74,  80,  48, 68, 112, 128, 136,  40, 56},
    {"3.15", 208,  72, {},   8,  0, 56, false, 74,  80,  48, 68, 112, 128, 136,  40, 56},
});
// clang-format on

// The same in all of them.
namespace object_layout {
inline constexpr int type = 8;
inline constexpr int basic_size = 32;   // in a type
inline constexpr int text_length = 16;  // in a string
inline constexpr int text_state = 32;
inline constexpr unsigned char_bytes_shift = 2;
inline constexpr unsigned char_bytes_mask = 7;
inline constexpr unsigned is_compact = 0x20;
inline constexpr unsigned is_ascii = 0x40;
inline constexpr unsigned is_function = 1;     // among a code object's flags
inline constexpr char first_hidden_owner = 3;  // of a frame that only marks a call from C
inline constexpr unsigned tag_bits = 7;        // of a frame's references
inline constexpr int instruction_bytes = 2;
}  // namespace object_layout

}  // namespace vramledger
