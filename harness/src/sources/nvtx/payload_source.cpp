#include "sources/nvtx/payload_source.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <span>

#include "sources/nvtx/nvtx_ranges.hpp"
#include "sources/nvtx/nvtx_text.hpp"
#include "sources/nvtx/payload_layout.hpp"

namespace vramledger {
namespace {

using nvtx_payload::payload;
using nvtx_payload::schema;
using nvtx_payload::schema_entry;

// How the ranges of one schema get their name.
struct naming {
  std::string of_schema;
  std::optional<schema_entry> message;
};

// By domain and schema. Used inside the watcher, and never destroyed.
auto& namings() {
  static auto& known = *new std::map<std::pair<const void*, std::uint64_t>, naming>;
  return known;
}

// Only one whose place is given: we don't lay out the entries before it.
std::optional<schema_entry> message_entry_of(const schema& given) {
  if ((given.fields & schema::has_entries) == 0 || given.entries == nullptr) return std::nullopt;
  const bool is_counted = (given.fields & schema::has_entry_count) != 0 && given.entry_count > 0;
  for (std::size_t index = 0;
       is_counted ? index < given.entry_count : given.entries[index].type != 0; ++index) {
    const schema_entry& entry = given.entries[index];
    const bool is_placed = index == 0 || entry.offset != 0;
    if (is_placed && (entry.flags & schema_entry::role_bits) == schema_entry::is_message)
      return entry;
  }
  return std::nullopt;
}

std::uint64_t register_schema(const void* domain, const schema* given) {
  std::uint64_t id = 0;
  if (given == nullptr) return id;
  with_intake([&](intake&) {
    static std::uint64_t next_id = schema::first_id_given_by_tool;
    id = (given->fields & schema::has_id) != 0 && given->id != 0 ? given->id : next_id++;
    std::string storage;
    const char* name = (given->fields & schema::has_name) != 0 ? given->name : nullptr;
    namings()[{domain, id}] = {std::string(nvtx_text(name, storage)), message_entry_of(*given)};
  });
  return id;
}

std::string_view message_in(const payload& given, const schema_entry& entry, std::string& storage) {
  if (given.data == nullptr || entry.offset >= given.bytes) return "";
  const char* field = given.data + entry.offset;
  const std::size_t room = std::min<std::size_t>(given.bytes - entry.offset, limits::name_bytes);
  const bool is_text =
      entry.type == schema_entry::text_type || entry.type == schema_entry::utf8_text_type;
  const bool is_pointer = (entry.flags & schema_entry::is_pointer) != 0;
  if (is_text && !is_pointer)
    return {field,
            strnlen(field, entry.length != 0 ? std::min<std::size_t>(entry.length, room) : room)};

  const char* pointer = nullptr;
  if (room >= sizeof pointer) std::memcpy(&pointer, field, sizeof pointer);
  if (is_text) return nvtx_text(pointer, storage);
  return entry.type == schema_entry::registered_text_type && !is_pointer ? text_of_handle(pointer)
                                                                         : "";
}

// The first message among the payloads, or else the first schema's name.
std::string_view name_among(const void* domain, const payload* given, std::size_t count,
                            std::string& storage) {
  std::string_view of_schema;
  for (const payload& each : std::span(given, given != nullptr ? count : 0)) {
    const auto known = namings().find({domain, each.schema});
    if (known == namings().end()) continue;
    const naming& how = known->second;
    const std::string_view message = how.message ? message_in(each, *how.message, storage) : "";
    if (!message.empty()) return message;
    if (of_schema.empty()) of_schema = how.of_schema;
  }
  return of_schema;
}

int push_payload(const void* domain, const payload* given, std::size_t count) {
  return nvtx_ranges::push(
      domain, [&](std::string& storage) { return name_among(domain, given, count, storage); });
}

int pop_payload(const void* domain, const payload*, std::size_t) {
  return nvtx_ranges::pop(domain);
}

std::uint64_t start_payload(const void* domain, const payload* given, std::size_t count) {
  return nvtx_ranges::start(
      domain, [&](std::string& storage) { return name_among(domain, given, count, storage); });
}

void end_payload(const void*, std::uint64_t id, const payload*, std::size_t) {
  nvtx_ranges::end(id);
}

}  // namespace

void patch_nvtx_payloads(const nvtx_extension& offered) {
  using namespace nvtx_payload;
  using nvtx_payload::slot;
  if (offered.module != payload_module) return;
  if (offered.revision < oldest_revision) return;  // it has no range calls
  if (offered.revision > newest_revision) {
    return with_intake([](intake& in) {
      in.facts().fail(
          "the program uses a revision of NVTX's payload extension that this vramledger does not "
          "know, so its ranges may not end. Use a newer vramledger");
    });
  }
  offered.set(slot::register_schema, register_schema);
  offered.set(slot::push, push_payload);
  offered.set(slot::pop, pop_payload);
  offered.set(slot::start, start_payload);
  offered.set(slot::end, end_payload);
}

}  // namespace vramledger
