#include "watch/sources/nvtx/payload_schemas.hpp"

#include <algorithm>

#include "common/base/limits.hpp"
#include "watch/sources/nvtx/program_bytes.hpp"

namespace vramledger {
namespace {

using nvtx_payload::extent;
using nvtx_payload::schema;
using nvtx_payload::schema_entry;
namespace entry_type = nvtx_payload::entry_type;

constexpr std::size_t most_schema_entries = 4096;
// No payload comes near this, and the sum or product of two such numbers cannot overflow.
constexpr std::size_t largest_payload = std::size_t{1} << 30U;

bool is_string_type(std::uint64_t type) {
  return type >= entry_type::text && type <= entry_type::utf32_text;
}

std::size_t padded_to(std::size_t alignment, std::size_t bytes) {
  return (bytes + alignment - 1) / alignment * alignment;
}

std::vector<schema_entry> entries_of(const schema& given) {
  std::vector<schema_entry> entries;
  if ((given.fields & schema::has_entries) == 0) return entries;
  const bool is_counted = (given.fields & schema::has_entry_count) != 0 && given.entry_count > 0;
  const std::size_t most = std::min(is_counted ? given.entry_count : SIZE_MAX, most_schema_entries);
  const program_bytes array(reinterpret_cast<std::uintptr_t>(given.entries));
  while (entries.size() < most) {
    const auto entry = array.after(entries.size() * sizeof(schema_entry)).read<schema_entry>();
    if (!entry || (!is_counted && entry->type == 0)) break;
    entries.push_back(*entry);
  }
  return entries;
}

bool holds_message(const payload_field& field) {
  if (field.nested != nullptr) return field.nested->message.has_value();
  return field.entry.is_flagged_as_message() &&
         (field.is_text() || field.entry.type == entry_type::registered_text);
}

// 0 if a field has no fixed size.
std::size_t bytes_of_fields(const payload_type& type, bool is_union) {
  std::optional<std::size_t> end = 0;
  std::size_t highest = 0;
  for (const payload_field& field : type.fields) {
    end = field.end_from(field.offset_after(is_union ? 0 : end), field.fixed_length());
    if (!end) return 0;
    highest = std::max(highest, *end);
  }
  return padded_to(type.alignment, highest);
}

}  // namespace

bool payload_field::is_text() const {
  const bool is_character =
      entry.type == entry_type::character ||
      (entry.type >= entry_type::wide_character && entry.type <= entry_type::utf32_character);
  return is_string_type(entry.type) || is_character;
}

std::optional<std::size_t> payload_field::fixed_length() const {
  if (entry.length_is() != extent::single && entry.length_is() != extent::fixed)
    return std::nullopt;
  // A text with no length ends with a zero.
  if (is_string_type(entry.type) || (is_text() && entry.is_indirect()))
    return entry.detail != 0 ? std::optional(entry.detail) : std::nullopt;
  return entry.length_is() == extent::fixed ? entry.detail : 1;
}

std::optional<std::size_t> payload_field::offset_after(std::optional<std::size_t> end) const {
  if (entry.offset > largest_payload) return std::nullopt;
  if (entry.offset != 0) return entry.offset;
  return end ? std::optional(padded_to(alignment, *end)) : std::nullopt;
}

std::optional<std::size_t> payload_field::end_from(std::optional<std::size_t> offset,
                                                   std::optional<std::size_t> length) const {
  if (!offset || *offset > largest_payload) return std::nullopt;
  if (entry.is_indirect()) return *offset + sizeof(void*);
  if (!length || *length > largest_payload || element_bytes == 0) return std::nullopt;
  return *offset + *length * element_bytes;
}

std::uint64_t payload_schemas::add(const void* domain, const schema& given) {
  const auto has = [&](std::uint64_t field) { return (given.fields & field) != 0; };
  const bool is_union = has(schema::has_type) && given.type > schema::dynamic_type;
  const bool is_dynamic = has(schema::has_type) && given.type == schema::dynamic_type;
  const bool is_packed = has(schema::has_alignment) && given.alignment > 0;

  payload_type type;
  if (has(schema::has_name)) {
    const program_bytes name(reinterpret_cast<std::uintptr_t>(given.name));
    type.name = name.until_zero(1, limits::name_bytes);
  }
  for (const schema_entry& entry : entries_of(given)) {
    payload_field field = field_for(domain, entry);
    if (is_packed) field.alignment = std::min(field.alignment, given.alignment);
    type.alignment = std::max(type.alignment, field.alignment);
    // Any member of a union may be the one in use, so none is read.
    if (!type.message && !is_union && holds_message(field)) type.message = type.fields.size();
    type.fields.push_back(field);
  }
  const bool gives_size = has(schema::has_static_bytes) && !is_dynamic && given.static_bytes > 0;
  type.bytes = gives_size ? given.static_bytes : bytes_of_fields(type, is_union);
  return keep(domain, has(schema::has_id) ? given.id : 0, std::move(type));
}

std::uint64_t payload_schemas::add(const void* domain, const nvtx_payload::enumeration& given) {
  using nvtx_payload::enumeration;
  const bool has_size = (given.fields & enumeration::has_bytes) != 0 && given.bytes <= 8;
  const std::size_t bytes = has_size ? given.bytes : 0;
  return keep(domain, (given.fields & enumeration::has_id) != 0 ? given.id : 0,
              {.bytes = bytes, .alignment = std::max<std::size_t>(bytes, 1)});
}

std::uint64_t payload_schemas::keep(const void* domain, std::uint64_t wanted_id,
                                    payload_type type) {
  if (type.bytes > largest_payload) type.bytes = 0;
  const std::uint64_t id = wanted_id != 0 ? wanted_id : next_id_++;
  by_domain_and_id_[{domain, id}] = &types_.emplace_back(std::move(type));
  return id;
}

const payload_type* payload_schemas::find(const void* domain, std::uint64_t id) const {
  const auto found = by_domain_and_id_.find({domain, id});
  return found != by_domain_and_id_.end() ? found->second : nullptr;
}

payload_field payload_schemas::field_for(const void* domain, const schema_entry& entry) const {
  payload_field field{entry};
  if (const std::size_t bytes = nvtx_payload::bytes_of_type(entry.type); bytes > 0) {
    field.element_bytes = field.alignment = bytes;
  } else if (const payload_type* nested = find(domain, entry.type)) {
    field = {entry, nested->bytes, nested->alignment, nested};
  }
  if (entry.is_indirect()) field.alignment = alignof(void*);
  return field;
}

}  // namespace vramledger
