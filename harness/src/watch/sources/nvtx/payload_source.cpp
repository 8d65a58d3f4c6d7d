#include "watch/sources/nvtx/payload_source.hpp"

#include <nvtx3/nvToolsExt.h>

#include "watch/sources/nvtx/nvtx_ranges.hpp"
#include "watch/sources/nvtx/payload_layout.hpp"
#include "watch/sources/nvtx/payload_names.hpp"
#include "watch/sources/nvtx/payload_schemas.hpp"

namespace vramledger {
namespace {

using nvtx_payload::payload;

// Used inside the watcher, and never destroyed.
payload_schemas& schemas() {
  static auto& known = *new payload_schemas;
  return known;
}

template <class Description>
std::uint64_t register_type(const void* domain, const Description* given) {
  std::uint64_t id = 0;
  if (given != nullptr) with_intake([&](intake&) { id = schemas().add(domain, *given); });
  return id;
}

std::string_view name_among(const void* domain, const payload* given, std::size_t count,
                            std::string& storage) {
  if (given != nullptr) storage = name_of_event(schemas(), domain, {given, count});
  return storage;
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

[[gnu::noinline]] std::string_view name_in_payloads_of(const void* domain,
                                                       const nvtxEventAttributes_t& given,
                                                       std::string& storage) {
  const std::int32_t count = given.reserved0;
  if (given.payloadType != nvtx_payload::extended_payload_type || count <= 0) return "";
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return name_among(domain, reinterpret_cast<const payload*>(given.payload.ullValue), count,
                    storage);
}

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
  offered.set(slot::register_schema, register_type<schema>);
  offered.set(slot::register_enum, register_type<enumeration>);
  offered.set(slot::push, push_payload);
  offered.set(slot::pop, pop_payload);
  offered.set(slot::start, start_payload);
  offered.set(slot::end, end_payload);
}

}  // namespace vramledger
