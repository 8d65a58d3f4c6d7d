#include "watch/injected/cuda_call.hpp"
#include "watch/injected/cuda_tools.hpp"
#include "watch/injected/tracker.hpp"
#include "watch/watch_api.hpp"

namespace vramledger {
namespace {

// The library's own ranges, when they do not come through NVTX.
constexpr std::uint64_t library_domain = 1;

void push_range(const char* name) {
  tracker::with([&](tracker& state, watched_thread& thread) {
    state.open_range(thread, library_domain, name, false);
  });
}

void pop_range() {
  tracker::with(
      [](tracker& state, watched_thread& thread) { state.pop_range(thread, library_domain); });
}

void mark_step(bool begins) {
  tracker::with([&](tracker& state, watched_thread& thread) { state.mark_step(thread, begins); });
}

void count(const char* term, std::int64_t bytes) {
  tracker::with([&](tracker& state, watched_thread& thread) { state.count(thread, term, bytes); });
}

void label(const void* pointer, const char* name) {
  tracker::with([&](tracker& state, watched_thread&) { state.label(id_of(pointer), name); });
}

void pool_alloc(const void* pointer, std::int64_t bytes) {
  tracker::with([&](tracker& state, watched_thread& thread) {
    state.release({id_space::pooled, id_of(pointer)});
    state.acquire(thread, {gauge::pooled}, id_space::pooled,
                  {.address = id_of(pointer), .bytes = bytes});
    state.record().ledger.devices[thread.device].pooled_reported =
        1;  // a total of 0 is a report too
  });
}

void pool_free(const void* pointer) {
  tracker::with([&](tracker& state, watched_thread&) {
    state.release({id_space::pooled, id_of(pointer)});
  });
}

watch_scope* open_scope(bool exact_call_sites) {
  watch_scope* scope = nullptr;
  tracker::with(
      [&](tracker& state, watched_thread&) { scope = state.open_scope(exact_call_sites); });
  return scope;
}

void end_scope_step(watch_scope* scope) {
  tracker::with([&](tracker&, watched_thread&) { scope->books.end_step(); });
}

// The visitor runs outside the lock. What it reads of the process is written once, before use.
void close_scope(watch_scope* scope, void (*visit)(const scope_view&, void*), void* user) {
  std::unique_ptr<watch_scope> closed;
  tracker::with([&](tracker& state, watched_thread&) { closed = state.close_scope(scope); });
  if (closed)
    visit(
        {closed->state.get(), &closed->process, closed->process_sites.data(), closed->allocations},
        user);
}

}  // namespace
}  // namespace vramledger

extern "C" {

__attribute__((visibility("default"))) int InitializeInjection() {
  vramledger::watch_cuda();
  return 1;
}

__attribute__((visibility("default"))) const vramledger::watch_api* vramledger_watch_api() {
  using namespace vramledger;
  static constexpr watch_api api{record_signature, watch_cuda, push_range,     pop_range,
                                 mark_step,        count,      label,          pool_alloc,
                                 pool_free,        open_scope, end_scope_step, close_scope};
  return &api;
}
}
