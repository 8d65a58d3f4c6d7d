#include "watch/core/process_watcher.hpp"

#include <pthread.h>

#include <cerrno>
#include <cstdio>
#include <mutex>

#include "common/base/cancellation.hpp"
#include "common/base/modules.hpp"
#include "common/base/posix.hpp"
#include "watch/core/exit_status.hpp"
#include "watch/core/watcher.hpp"
#include "watch/stacks/loaded_segment.hpp"

namespace vramledger {
namespace {

struct locked_watcher {
  // Those of the processes that forked us stay reachable, or a leak checker would fail the program.
  std::atomic<const locked_watcher*> parents;
  std::mutex mutex;
  watcher state;
};

std::atomic<locked_watcher*> running{nullptr};
std::atomic<const locked_watcher*> newest{nullptr};
std::mutex start_mutex;
std::atomic<bool> start_failed{false};
pthread_key_t thread_end_key;

}  // namespace

// Plain data, because a thread_local object with a destructor would be gone before the program's
// static destructors run.
struct thread_slot {
  const watcher* registered_with;
  watched_thread* thread;
  std::mutex* held;  // while the thread is inside
  int* error_number;
  bool is_inside;
};

namespace {

thread_local thread_slot this_thread_slot;

// Left to itself, the compiler looks the address up again at each use.
thread_slot& slot_of_this_thread() {
  thread_slot* slot = &this_thread_slot;
  asm("" : "+r"(slot));
  return *slot;
}

void forget_thread(void* thread) {
  this_thread_slot.registered_with = nullptr;
  delete static_cast<std::shared_ptr<watched_thread>*>(thread);
}

void leave_parents_watcher() {
  running = nullptr;
  std::construct_at(&start_mutex);
}

// Null if it is not beside the watcher, or lacks libdw.
const names_api* load_names() {
  const std::optional<loaded_segment> own = segment_at(reinterpret_cast<std::uint64_t>(&running));
  if (!own) return nullptr;
  const auto* api = load_module<names_api>(
      std::filesystem::path(own->loaded_as).replace_filename(names_file_name).c_str());
  return is_of_this_release(api) ? api : nullptr;
}

void start_watcher_once(watch_settings settings) {
  const bool needs_names =
      !suppression_list(settings.suppressions, suppression::target::function).empty() ||
      !suppression_list(settings.suppressions, suppression::target::line).empty();
  // With no lock held: a thread that holds the loader's may be on its way here.
  const names_api* names = needs_names ? load_names() : nullptr;
  const std::lock_guard lock(start_mutex);
  if (running != nullptr) return;
  auto* started =
      new locked_watcher{.parents{newest.load()}, .state = watcher(std::move(settings), names)};
  if (started->state.has_launcher()) note_exit_status_in(started->state.facts());
  if (needs_names && names == nullptr) {
    started->state.facts().fail(
        "the suppressions need functions' names, and libvramledger_names.so did not load. Install "
        "elfutils' libdw where the program runs");
  }
  newest = running = started;
}

[[gnu::cold, gnu::noinline]] locked_watcher* start_watcher() noexcept {
  const cancellation_delay delay;
  static const bool is_hooked = pthread_key_create(&thread_end_key, forget_thread) == 0 &&
                                pthread_atfork(nullptr, nullptr, leave_parents_watcher) == 0;
  try {
    if (is_hooked && !start_failed) start_watcher_once(watch_settings::from_environment());
  } catch (const std::exception&) {
    start_failed = true;  // the launcher finds a broken ledger file, or none
  }
  return running;
}

[[gnu::cold, gnu::noinline]] void register_thread(watcher& state, thread_slot& slot) {
  void* from_before_fork = pthread_getspecific(thread_end_key);
  auto* kept = new std::shared_ptr(std::make_shared<watched_thread>());
  pthread_setspecific(thread_end_key, kept);
  forget_thread(from_before_fork);
  slot.thread = kept->get();
  slot.registered_with = &state;
  if (is_main_thread()) state.set_main_thread(*slot.thread);
}

}  // namespace

watcher_lock::watcher_lock() noexcept : slot_(slot_of_this_thread()) {
  if (slot_.error_number == nullptr) slot_.error_number = &errno;
  programs_errno_ = *slot_.error_number;
  if (std::exchange(slot_.is_inside, true)) return;
  locked_watcher* found = running.load(std::memory_order_acquire);
  if (found == nullptr) found = start_watcher();
  if (found == nullptr) {
    slot_.is_inside = false;
    return;
  }
  found->mutex.lock();
  slot_.held = &found->mutex;
  watcher_ = &found->state;
}

watcher_lock::~watcher_lock() {
  if (watcher_ != nullptr) {
    slot_.held->unlock();
    slot_.is_inside = false;
    watcher_->launches().settle();
  }
  *slot_.error_number = programs_errno_;
}

watched_thread& watcher_lock::this_thread() {
  if (slot_.registered_with != watcher_) register_thread(*watcher_, slot_);
  return *slot_.thread;
}

intake watcher_lock::enter() {
  if (watcher_->has_batch()) watcher_->book_batch();
  watched_thread& thread = this_thread();
  watcher_->follow_load(thread);
  return {*watcher_, thread};
}

void watcher_lock::take_pooled_change(const pooled_change& change) {
  watcher_->take_pooled_change(this_thread(), change);
}

[[gnu::cold, gnu::noinline]] void watcher_lock::fail(const char* what) noexcept {
  std::array<char, sizeof(process_facts::failure)> text{};
  std::snprintf(text.data(), text.size(),
                "events were lost: the watcher failed (%s). Check the free memory, the space in "
                "TMPDIR and the limits in the manual",
                what);
  watcher_->facts().fail(text.data());
}

[[gnu::flatten]] void report_pooled_change(const pooled_change& change) noexcept {
  with_watcher_lock([&](watcher_lock& lock) { lock.take_pooled_change(change); });
}

call_time latest_call_time() noexcept {
  const locked_watcher* found = running.load(std::memory_order_acquire);
  return found != nullptr ? found->state.latest_call_time() : 0;
}

void mark_end_of_process() noexcept {
  if (running == nullptr) return;
  with_intake([](intake& in) {
    watcher& state = in.owner();
    state.catch_up(in);
    state.facts().ended = 1;
  });
}

}  // namespace vramledger
