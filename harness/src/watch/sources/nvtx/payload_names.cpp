#include "watch/sources/nvtx/payload_names.hpp"

#include <algorithm>

#include "common/base/limits.hpp"
#include "common/base/utf8.hpp"
#include "watch/sources/nvtx/nvtx_text.hpp"
#include "watch/sources/nvtx/program_bytes.hpp"

namespace vramledger {
namespace {

using nvtx_payload::extent;
using nvtx_payload::payload;
using nvtx_payload::schema_entry;
namespace entry_type = nvtx_payload::entry_type;

// The search for the end of an array gives up after this.
constexpr std::size_t longest_terminated_array = std::size_t{1} << 20U;

program_bytes bytes_in(const payload& given) {
  return program_bytes(given.address, given.bytes);
}

// From UTF-16 or UTF-32.
std::string units_as_utf8(const std::string& units, std::size_t unit_bytes) {
  std::string text;
  std::uint32_t high_half = 0;
  for (std::size_t at = 0; at < units.size(); at += unit_bytes) {
    std::uint32_t code = 0;
    std::memcpy(&code, &units[at], unit_bytes);
    if (code >= 0xd800 && code < 0xdc00) {
      high_half = 0x10000 + ((code - 0xd800) << 10U);
    } else {
      append_as_utf8(text, code >= 0xdc00 && code < 0xe000 ? high_half + code - 0xdc00 : code);
    }
  }
  return text;
}

std::string text_of_field(const payload_field& field, program_bytes value, std::size_t length) {
  if (field.entry.type == entry_type::registered_text) {
    const void* handle = value.read<const void*>().value_or(nullptr);
    return std::string(is_handle_of_text(handle) ? text_of_handle(handle) : "");
  }
  if (!field.is_text()) return "";
  std::string text = value.until_zero(field.element_bytes, std::min(length, limits::name_bytes));
  if (field.element_bytes > 1) text = units_as_utf8(text, field.element_bytes);
  return text.substr(0, limits::name_bytes);
}

bool is_integer_type(std::uint64_t type) {
  return (type > 0 && type <= entry_type::last_integer) || type == entry_type::size;
}

// One value of a schema, in one of an event's payloads.
class payload_struct {
 public:
  // Where a field begins can depend on the lengths of those before it, so all are placed in turn.
  payload_struct(const payload_schemas& schemas, const void* domain,
                 std::span<const payload> payloads, const payload_type& type, program_bytes bytes)
      : schemas_(schemas), domain_(domain), payloads_(payloads), type_(type), bytes_(bytes) {
    std::optional<std::size_t> end = 0;
    for (const payload_field& field : type.fields) {
      offsets_.push_back(field.offset_after(end));
      end = field.end_from(offsets_.back(), embedded_length(offsets_.size() - 1));
    }
  }

  // Empty if its place is not known.
  [[nodiscard]] program_bytes value_of(std::size_t index) const {
    const schema_entry& entry = type_.fields[index].entry;
    const program_bytes nothing(0);
    const auto offset = index < offsets_.size() ? offsets_[index] : std::nullopt;
    if (!offset) return nothing;
    const program_bytes here = bytes_.after(*offset);
    if (!entry.is_indirect()) return here;
    const auto way = here.read<std::uintptr_t>();
    if (!way) return nothing;
    if ((entry.flags & schema_entry::is_pointer) != 0) return pointed_to(*way);
    if ((entry.flags & schema_entry::is_offset_from_base) != 0) return bytes_.after(*way);
    return here.after(sizeof *way).after(*way);
  }

  // In elements. SIZE_MAX if a zero ends it, and none if its length cannot be read.
  [[nodiscard]] std::optional<std::size_t> length_of(std::size_t index) const {
    const payload_field& field = type_.fields[index];
    const std::size_t holder = field.entry.detail;
    switch (field.entry.length_is()) {
      case extent::single:
      case extent::fixed: return field.fixed_length().value_or(SIZE_MAX);
      case extent::zero_terminated: return SIZE_MAX;
      case extent::in_entry:
        if (holder >= type_.fields.size()) return std::nullopt;
        return length_in(type_.fields[holder], value_of(holder));
      case extent::in_payload:
        if (holder >= payloads_.size()) return std::nullopt;
        return length_in(only_field_of(payloads_[holder]), bytes_in(payloads_[holder]));
    }
    return std::nullopt;
  }

 private:
  // With the zero that ends it. It does not matter for a value that lies elsewhere.
  [[nodiscard]] std::optional<std::size_t> embedded_length(std::size_t index) const {
    const payload_field& field = type_.fields[index];
    if (field.entry.is_indirect() || field.element_bytes == 0) return std::nullopt;
    const std::optional<std::size_t> length = length_of(index);
    if (length != SIZE_MAX) return length;
    // A terminated text with a length is an array of such texts.
    const bool has_texts = field.is_text() && field.entry.type >= entry_type::text;
    const std::size_t units = has_texts ? std::max<std::size_t>(field.entry.detail, 1) : 1;
    if (units > limits::name_bytes) return std::nullopt;
    const std::size_t stride = units * field.element_bytes;
    const std::size_t most = longest_terminated_array / stride;
    const std::size_t count = value_of(index).until_zero(stride, most).size() / stride;
    return count < most ? std::optional((count + 1) * units) : std::nullopt;
  }

  // A fixed array of lengths is the dimensions of an array, whose product is its length.
  static std::optional<std::size_t> length_in(const payload_field& field, program_bytes value) {
    const std::size_t dimensions = field.fixed_length().value_or(0);
    if (!is_integer_type(field.entry.type) || dimensions == 0 || dimensions > limits::nesting)
      return std::nullopt;
    std::size_t product = 1;
    for (std::size_t index = 0; index < dimensions; ++index) {
      const auto length = value.after(index * field.element_bytes).read_number(field.element_bytes);
      if (!length || __builtin_mul_overflow(product, *length, &product)) return std::nullopt;
    }
    return product;
  }

  [[nodiscard]] payload_field only_field_of(const payload& given) const {
    const payload_field field = schemas_.field_for(domain_, {.type = given.schema});
    const bool is_wrapped = field.nested != nullptr && field.nested->fields.size() == 1;
    return is_wrapped ? field.nested->fields[0] : field;
  }

  // A text in another of the event's payloads ends with that, even with no zero.
  [[nodiscard]] program_bytes pointed_to(std::uintptr_t address) const {
    for (const payload& each : payloads_) {
      if (bytes_in(each).contains(address)) return bytes_in(each).after(address - each.address);
    }
    return program_bytes(address);
  }

  const payload_schemas& schemas_;
  const void* domain_;
  std::span<const payload> payloads_;
  const payload_type& type_;
  program_bytes bytes_;
  std::vector<std::optional<std::size_t>> offsets_;  // of the fields; none where it is not known
};

}  // namespace

std::string name_of_event(const payload_schemas& schemas, const void* domain,
                          std::span<const payload> payloads) {
  std::string of_schema;
  std::string plain_text;
  for (const payload& each : payloads) {
    const payload_field whole = schemas.field_for(domain, {.type = each.schema});
    program_bytes value = bytes_in(each);
    if (plain_text.empty()) plain_text = text_of_field(whole, value, SIZE_MAX);
    if (of_schema.empty() && whole.nested != nullptr) of_schema = whole.nested->name;

    // Down through the nested schemas that hold the message.
    for (const payload_type* type = whole.nested; type != nullptr && type->message;) {
      const payload_struct laid_out(schemas, domain, payloads, *type, value);
      const payload_field& field = type->fields[*type->message];
      value = laid_out.value_of(*type->message);
      const std::size_t length = laid_out.length_of(*type->message).value_or(0);
      if (length == 0) break;
      if (std::string message = text_of_field(field, value, length); !message.empty())
        return message;
      type = field.nested;
    }
  }
  return !of_schema.empty() ? of_schema : plain_text;
}

}  // namespace vramledger
