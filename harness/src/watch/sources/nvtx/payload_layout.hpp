#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

// What we use of NVTX's payload extension. The toolkits before CUDA 13 lack its header, yet their
// programs bring it (NCCL has its own copy), so its layout stands here. nvtx_payloads.cpp drives it
// through the real header where there is one.
namespace vramledger::nvtx_payload {

inline constexpr std::uint16_t payload_module = 2;
inline constexpr std::uint16_t oldest_revision = 0x0103;
inline constexpr std::uint16_t newest_revision = 0x0104;

enum class slot : std::uint8_t {
  register_schema = 0,
  register_enum = 1,
  push = 3,
  pop = 4,
  start = 5,
  end = 6
};

// An event's attributes with this type of payload point to an array of `payload`.
inline constexpr auto extended_payload_type = static_cast<std::int32_t>(0xDFBD0009);

struct payload {
  static constexpr std::size_t unknown_size = SIZE_MAX;

  std::uint64_t schema;  // or an entry's type
  std::size_t bytes;
  std::uintptr_t address;
};

// The types that are more to us than a size.
namespace entry_type {
inline constexpr std::uint64_t character = 1;
inline constexpr std::uint64_t last_integer = 18;
inline constexpr std::uint64_t size = 22;
inline constexpr std::uint64_t wide_character = 24;
inline constexpr std::uint64_t utf32_character = 27;
inline constexpr std::uint64_t text = 75;
inline constexpr std::uint64_t utf32_text = 78;
inline constexpr std::uint64_t registered_text = 80;
}  // namespace entry_type

// The size of a predefined type, which is also its alignment. For a text, that of one code unit.
// 0 for any other type.
constexpr std::size_t bytes_of_type(std::uint64_t type) {
  const auto is_among = [type](std::initializer_list<std::uint64_t> types) {
    return std::ranges::count(types, type) > 0;
  };
  if (is_among({1, 2, 11, 12, 25, 32, 75, 76})) return 1;
  if (is_among({3, 4, 13, 14, 26, 42, 50, 77})) return 2;
  if (is_among({5, 6, 15, 16, 19, 24, 27, 43, 52, 68, 69, 71, 73, 78})) return 4;
  if (is_among({7, 8, 9, 10, 17, 18, 20, 22, 23, 44, 70, 72, 74, 80})) return 8;
  return is_among({21, 33, 34, 45}) ? 16 : 0;
}

// What an entry's `detail` says of its length.
enum class extent : std::uint8_t {
  single,  // but a text with a `detail` has that length
  fixed,
  zero_terminated,
  in_entry,    // `detail` is the index of the entry that holds the length
  in_payload,  // or that of a payload of the same event
};

struct schema_entry {
  // With one of these three the entry holds only the way to its value.
  static constexpr std::uint64_t is_pointer = 1U << 1U;
  static constexpr std::uint64_t is_offset_from_base = 1U << 2U;
  static constexpr std::uint64_t is_offset_from_here = 1U << 3U;

  [[nodiscard]] bool is_indirect() const {
    return (flags & (is_pointer | is_offset_from_base | is_offset_from_here)) != 0;
  }
  [[nodiscard]] extent length_is() const { return static_cast<extent>(flags >> 4U & 7U); }
  [[nodiscard]] bool is_flagged_as_message() const { return (flags >> 10U & 3U) == 1; }

  std::uint64_t flags;
  std::uint64_t type;
  const char* name;
  const char* description;
  std::uint64_t detail;
  std::uint64_t offset;  // after the first entry, 0 means that it follows the one before
  const void* semantics;
  const void* reserved;
};

struct schema {
  static constexpr std::uint64_t has_name = 1U << 1U;
  static constexpr std::uint64_t has_type = 1U << 2U;
  static constexpr std::uint64_t has_entries = 1U << 4U;
  static constexpr std::uint64_t has_entry_count = 1U << 5U;
  static constexpr std::uint64_t has_static_bytes = 1U << 6U;
  static constexpr std::uint64_t has_alignment = 1U << 7U;
  static constexpr std::uint64_t has_id = 1U << 8U;

  static constexpr std::uint64_t dynamic_type = 2;  // the types above it are unions
  static constexpr std::uint64_t first_id_given_by_tool = std::uint64_t{1} << 32U;

  std::uint64_t fields;
  const char* name;
  std::uint64_t type;
  std::uint64_t flags;
  const schema_entry* entries;  // without a count, they end with one of type 0
  std::size_t entry_count;
  std::size_t static_bytes;
  std::size_t alignment;  // as for #pragma pack
  std::uint64_t id;
};

struct enumeration {
  static constexpr std::uint64_t has_bytes = 1U << 4U;
  static constexpr std::uint64_t has_id = 1U << 5U;

  std::uint64_t fields;
  const char* name;
  const void* entries;
  std::size_t entry_count;
  std::size_t bytes;
  std::uint64_t id;
};

}  // namespace vramledger::nvtx_payload
