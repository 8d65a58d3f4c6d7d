#include "watch/sources/library/library_source.hpp"

#include <algorithm>

#include "common/base/padding.hpp"
#include "watch/core/intake.hpp"

namespace vramledger::library_source {
namespace {

// For the library's own ranges, when they do not come through NVTX, whose domains are addresses.
constexpr std::uint64_t domain = 1;

void emit(const event& what) {
  with_intake([&](intake& in) { in.emit(what); });
}

// Each device has a pool of its own, so that one made-up pointer can stand for each one's total.
block_key pooled_block_at(intake& in, const char* pool, int device, const void* pointer) {
  return {reinterpret_cast<std::uint64_t>(pointer), id_space::pooled,
          in.pool_named(without_padding(pool), pool_memory::by_address, std::max(device, -1) + 1)};
}

}  // namespace

void push_range(const char* name) {
  emit(events::range_begin{name, domain});
}

void pop_range() {
  emit(events::range_end{domain});
}

void mark_step(bool begins) {
  emit(begins ? events::step::begins : events::step::ends);
}

void count(const char* term, std::int64_t bytes) {
  emit(events::count{term, bytes});
}

void label(const void* pointer, const char* name) {
  emit(events::label{reinterpret_cast<std::uint64_t>(pointer), name});
}

void pool_alloc(const char* pool, int device, const void* pointer, std::int64_t bytes) {
  with_intake([&](intake& in) {
    const block_key key = pooled_block_at(in, pool, device, pointer);
    in.emit(events::release{key});  // its new size may be 0
    in.emit(events::acquire{.key = key,
                            .bytes = bytes,
                            .measure = gauge::pooled,
                            .device = in.device_numbered(device)});
  });
}

void pool_free(const char* pool, int device, const void* pointer) {
  with_intake(
      [&](intake& in) { in.emit(events::release{pooled_block_at(in, pool, device, pointer)}); });
}

}  // namespace vramledger::library_source
