#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "watch/sources/nvtx/payload_layout.hpp"

namespace vramledger {

struct payload_type;

// An entry of a schema, with what we know of its type.
struct payload_field {
  nvtx_payload::schema_entry entry;
  std::size_t element_bytes = 0;         // 0 if that is unknown, or differs between payloads
  std::size_t alignment = 1;             // of what the payload holds of it
  const payload_type* nested = nullptr;  // if its type is a registered one

  [[nodiscard]] bool is_text() const;
  // How many elements it has, if the schema says so.
  [[nodiscard]] std::optional<std::size_t> fixed_length() const;
  // Where it begins, if the field before it ends at `end`.
  [[nodiscard]] std::optional<std::size_t> offset_after(std::optional<std::size_t> end) const;
  // Where it ends, if it begins at `offset` and has that many elements.
  [[nodiscard]] std::optional<std::size_t> end_from(std::optional<std::size_t> offset,
                                                    std::optional<std::size_t> length) const;
};

// A schema or an enumeration.
struct payload_type {
  std::string name;
  std::vector<payload_field> fields;
  std::optional<std::size_t> message;  // the index of the field that is the message, or holds it
  std::size_t bytes = 0;               // 0 if that is unknown, or differs between payloads
  std::size_t alignment = 1;
};

// The types that the program has registered with NVTX's payload extension.
class payload_schemas {
 public:
  // These return the type's id.
  std::uint64_t add(const void* domain, const nvtx_payload::schema& given);
  std::uint64_t add(const void* domain, const nvtx_payload::enumeration& given);

  // Null if there is none.
  [[nodiscard]] const payload_type* find(const void* domain, std::uint64_t id) const;
  [[nodiscard]] payload_field field_for(const void* domain,
                                        const nvtx_payload::schema_entry& entry) const;

 private:
  std::uint64_t keep(const void* domain, std::uint64_t wanted_id, payload_type type);

  // One that is registered again leaves the old one in place. So a type nests only older ones, and
  // never itself.
  std::deque<payload_type> types_;
  std::map<std::pair<const void*, std::uint64_t>, const payload_type*> by_domain_and_id_;
  std::uint64_t next_id_ = nvtx_payload::schema::first_id_given_by_tool;
};

}  // namespace vramledger
