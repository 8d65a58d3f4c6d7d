#pragma once

#include <atomic>
#include <cerrno>
#include <mutex>

#include "watch/injected/call_sites.hpp"
#include "watch/injected/cards.hpp"
#include "watch/injected/graph_memory.hpp"
#include "watch/injected/inline_mutex.hpp"
#include "watch/injected/mapped_memory.hpp"
#include "watch/injected/range_stacks.hpp"
#include "watch/injected/reading_schedule.hpp"
#include "watch/injected/record_file.hpp"
#include "watch/injected/scope.hpp"

namespace vramledger {

struct thread_slot;

// Where memory lives, as far as gauges care.
struct placement {
  gauge measure = gauge::allocated;
  std::optional<int> ordinal;  // the calling thread's card if not given
};

// The watcher's state in one process. It is never destroyed: frees come as late as the last
// static destructor. A forked child leaves its parent's behind and starts its own.
class tracker {
 public:
  // Runs `action(tracker&, watched_thread&)` under the lock. What it throws marks the run as
  // incomplete, and a signal handler that interrupts it is ignored.
  template <class Action>
  static void with(Action action) noexcept {
    visit visiting;
    if (visiting.state == nullptr) return;
    const std::lock_guard lock(visiting.state->mutex_);
    try {
      action(*visiting.state, visiting.thread());
    } catch (const std::exception& error) {
      visiting.state->fail_inside(error.what());
    }
  }

  template <class Action>
  static void if_running(Action action) noexcept {
    if (running() != nullptr) with(action);
  }

  // Null until something has happened in this process.
  static tracker* running() noexcept { return running_.load(std::memory_order_acquire); }

  process_record& record() { return *record_; }
  cards& gpus() { return cards_; }
  mapped_memory& mappings() { return mappings_; }
  graph_memory& graphs() { return graphs_; }
  std::unordered_map<std::uint64_t, placement>& pools() { return pools_; }
  // The first cause stays.
  [[gnu::noinline]] void fail(std::string_view why) noexcept;

  // These return an id for a started range, and otherwise the depth.
  std::uint64_t open_range(watched_thread& thread, std::uint64_t domain, std::string_view name,
                           bool has_id);
  int pop_range(watched_thread& thread, std::uint64_t domain);
  void end_range(std::uint64_t id);
  // The program's own marks give way to a step range that the user named.
  void mark_step(watched_thread& thread, bool begins);

  void acquire(watched_thread& thread, placement where, id_space space, block taken);
  bool release(block_key key, std::uint64_t newest = ledger::any_serial);
  void reclaim(std::uint64_t context);
  void label(std::uint64_t address, std::string_view name);
  void count(const watched_thread& thread, std::string_view term, std::int64_t bytes);
  // May be read without the lock.
  [[nodiscard]] std::uint64_t last_serial() const {
    return last_serial_.load(std::memory_order_relaxed);
  }

  void read_driver(const watched_thread& thread, int own_calls_in_flight);
  void read_driver_if_due(const watched_thread& thread, int own_calls_in_flight) {
    if (schedule_.at_call()) read_driver(thread, own_calls_in_flight);
  }

  watch_scope* open_scope(bool exact_sites);
  std::unique_ptr<watch_scope> close_scope(const watch_scope* scope);

 private:
  class visit {
   public:
    visit() noexcept;
    visit(const visit&) = delete;
    visit& operator=(const visit&) = delete;
    ~visit();
    watched_thread& thread();
    [[gnu::noinline]] void meet_thread();

    tracker* state = nullptr;

   private:
    thread_slot& slot_;  // looked up once: that is a call in a library that is loaded late
    int programs_errno_;
  };

  tracker() = default;
  [[gnu::noinline]] static tracker* start() noexcept;
  [[gnu::noinline]] void fail_inside(const char* what) noexcept;
  [[gnu::noinline]] void read_in(range_id range, int own_calls_in_flight);
  void closed(const vramledger::open_range& range);
  void begin_step(watched_thread& thread, range_id outside);
  void end_step(range_id inside, bool just_read);

  static std::atomic<tracker*> running_;
  // Those of the processes that forked us stay reachable, or a leak checker would fail the program.
  static std::atomic<tracker*> newest_;
  std::atomic<tracker*> older_{newest_.load()};

  inline_mutex mutex_;
  watch_settings settings_;
  mapped<process_record> record_ = create_record(settings_.folder);
  ledger books_{record_->ledger, {std::nullopt, settings_.warmup}, between_readings::estimate};
  range_stacks ranges_{record_->ledger, books_, settings_};
  call_sites sites_{*record_, books_, settings_};
  cards cards_{*record_, books_};
  reading_schedule schedule_;
  mapped_memory mappings_;
  graph_memory graphs_;
  std::unordered_map<std::uint64_t, placement> pools_;
  std::vector<std::unique_ptr<watch_scope>> scopes_;
  std::atomic<std::uint64_t> last_serial_{0};
};

}  // namespace vramledger
