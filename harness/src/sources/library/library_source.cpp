#include "sources/library/library_source.hpp"

#include "watcher/intake.hpp"

namespace vramledger::library_source {
namespace {

// For the library's own ranges, when they do not come through NVTX, whose domains are addresses.
constexpr std::uint64_t domain = 1;

void emit(const event& what) {
  with_intake([&](intake& in) { in.emit(what); });
}

block_key pooled_block_at(const void* pointer) {
  return {reinterpret_cast<std::uint64_t>(pointer), id_space::pooled};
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

void pool_alloc(const void* pointer, std::int64_t bytes) {
  with_intake([&](intake& in) {
    in.emit(events::release{pooled_block_at(pointer)});  // its new size may be 0
    in.emit(events::acquire{pooled_block_at(pointer), bytes, gauge::pooled});
  });
}

void pool_free(const void* pointer) {
  emit(events::release{pooled_block_at(pointer)});
}

}  // namespace vramledger::library_source
