#pragma once

#include <cstddef>
#include <cstdint>

// What we use of NVTX's payload extension. The toolkits before CUDA 13 lack its header, yet their
// programs bring it (NCCL has its own copy), so its layout stands here. nvtx_payloads.cpp drives it
// through the real header where there is one.
namespace vramledger::nvtx_payload {

inline constexpr std::uint16_t payload_module = 2;
inline constexpr std::uint16_t oldest_revision = 0x0103;
inline constexpr std::uint16_t newest_revision = 0x0104;

enum class slot : std::uint8_t { register_schema = 0, push = 3, pop = 4, start = 5, end = 6 };

struct payload {
  std::uint64_t schema;
  std::size_t bytes;
  const char* data;
};

struct schema_entry {
  static constexpr std::uint64_t is_pointer = 1U << 1U;
  static constexpr std::uint64_t role_bits = 3U << 10U;
  static constexpr std::uint64_t is_message = 1U << 10U;

  static constexpr std::uint64_t text_type = 75;
  static constexpr std::uint64_t utf8_text_type = 76;
  static constexpr std::uint64_t registered_text_type = 80;

  std::uint64_t flags;
  std::uint64_t type;
  const char* name;
  const char* description;
  std::uint64_t length;
  std::uint64_t offset;  // after the first entry, 0 means that it follows the one before
  const void* semantics;
  const void* reserved;
};

struct schema {
  static constexpr std::uint64_t has_name = 1U << 1U;
  static constexpr std::uint64_t has_entries = 1U << 4U;
  static constexpr std::uint64_t has_entry_count = 1U << 5U;
  static constexpr std::uint64_t has_id = 1U << 8U;

  static constexpr std::uint64_t first_id_given_by_tool = std::uint64_t{1} << 32U;

  std::uint64_t fields;
  const char* name;
  std::uint64_t type;
  std::uint64_t flags;
  const schema_entry* entries;  // without a count, they end with one of type 0
  std::size_t entry_count;
  std::size_t static_bytes;
  std::size_t alignment;
  std::uint64_t id;
};

}  // namespace vramledger::nvtx_payload
