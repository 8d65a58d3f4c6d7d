#pragma once

#include <cstddef>
#include <cstdint>

// Units of size, and the limits of inputs and tables.

namespace vramledger {

inline constexpr std::int64_t kib = 1024;
inline constexpr std::int64_t mib = 1024 * kib;
inline constexpr std::int64_t gib = 1024 * mib;

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

// docs/limits.md states these.
namespace limits {
inline constexpr std::int64_t case_file_bytes = 16 * mib;
inline constexpr std::int64_t stored_file_bytes = 256 * mib;
inline constexpr int nesting = 256;
inline constexpr std::int64_t operations = 100'000'000;
inline constexpr std::size_t sweep_cases = 4096;
inline constexpr std::size_t sweep_bytes = 64 * mib;  // the file's size times its cases
inline constexpr std::size_t name_bytes = 4096;
inline constexpr std::int64_t fields = 65'536;
inline constexpr std::int64_t stack_bytes = 500 * kib;
inline constexpr std::size_t ranges = 8192;
inline constexpr std::size_t family_members = 128;  // names that differ only in one number
inline constexpr std::size_t accounts = 8 * ranges;
inline constexpr std::size_t text_bytes = 4 * mib;  // in each table of names
inline constexpr std::size_t stacks = 131'072;
inline constexpr std::size_t frames = 32 * stacks;  // of all stacks together
inline constexpr std::size_t stack_depth = 128;
inline constexpr std::size_t threads = 64;  // that allocate, and are told apart
inline constexpr std::size_t modules = 4096;
inline constexpr std::size_t kernels = 4096;
inline constexpr std::int64_t source_file_bytes = 16 * mib;
inline constexpr std::size_t counted_terms = 1024;
inline constexpr std::size_t live_blocks = 2'000'000;
inline constexpr std::size_t devices = 16;
inline constexpr std::size_t pools = 256;
inline constexpr std::size_t paddings = 64;
inline constexpr std::size_t tensor_groups = 262'144;  // by call stack, role and module
inline constexpr std::size_t keepers = 256;
inline constexpr std::size_t trace_events = 2'000'000;
inline constexpr std::size_t recorded_params = 3;
inline constexpr std::size_t listed_sizes = 32;  // of one param
// Sums of figures this large still fit 64 bits.
inline constexpr std::int64_t bytes = std::int64_t{1} << 56;
}  // namespace limits

}  // namespace vramledger
