#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "common/data/event.hpp"
#include "common/data/process_facts.hpp"
#include "watch/core/launch_switch.hpp"
#include "watch/stacks/stored_stack.hpp"

// All that a source needs of the watcher. A source sees no sink.

namespace vramledger {

class intake;
class watcher;
struct thread_slot;
struct watched_thread;

// A source that must be asked, because nothing calls it when its figures change.
class polled_source {
 public:
  polled_source() = default;
  polled_source(const polled_source&) = delete;
  polled_source& operator=(const polled_source&) = delete;
  virtual ~polled_source() = default;

  // Emits what has happened with no callback. Called before a step, a scope or the process ends.
  virtual void catch_up(intake& /*in*/) {}
  // Emits a reading of each of its devices, for `range`. Called when `reading_schedule` says so.
  virtual void read_driver(intake& /*in*/, range_id /*range*/) {}
  // Called when a known pool's library first asks the driver for memory, before that is booked.
  virtual void on_new_pool(intake& /*in*/) {}
  // Asks for a sample, from a source that can take one only outside the watcher. True if that adds
  // a sample to those already asked for.
  virtual bool sample_soon(intake& /*in*/) { return false; }
  // The same for a look at the program's own objects: see `look_schedule`.
  virtual void look_soon() {}
  // True if a graph is being captured, and the source will emit this step at each of its launches.
  virtual bool captures_framework_step(intake& /*in*/) { return false; }
};

// Reads the frames of a language that the unwinder cannot see, on the calling thread.
class interpreter {
 public:
  interpreter() = default;
  interpreter(const interpreter&) = delete;
  interpreter& operator=(const interpreter&) = delete;
  virtual ~interpreter() = default;

  // Adds words that are the same whenever the frames are, and none if there are no frames.
  virtual void take_fingerprint(std::vector<std::uint64_t>& words) = 0;
  // The innermost of a model's modules that the latest fingerprint found running, or 0.
  [[nodiscard]] virtual std::uint64_t running_module() const { return 0; }
  // Innermost first. They are valid until the next call.
  virtual std::span<const named_frame> frames() = 0;
};

// A framework may hand work to threads of its own, whose stacks lack the user's line. The
// framework's source then finds the thread that waits for the work.
class worker_threads {
 public:
  // Whether the block with this key, acquired at this time, is still live.
  using liveness_test = std::function<bool(const block_key&, call_time)>;

  worker_threads() = default;
  worker_threads(const worker_threads&) = delete;
  worker_threads& operator=(const worker_threads&) = delete;
  virtual ~worker_threads() = default;

  // Asked once on each thread.
  virtual bool includes_calling_thread() = 0;
  // The frame that stands between a worker's frames and its caller's.
  [[nodiscard]] virtual named_frame separator() const = 0;
  // Gets each block whose stack has `stack_traits::starts_worker`.
  virtual void note_start(const events::acquire& taken, stored_stack stack,
                          const liveness_test& is_live) = 0;
  // The stack that started the work now under way. Empty if there is any doubt.
  virtual stored_stack caller(const liveness_test& is_live) = 0;
};

// A source that is inside pools' own functions, and so knows which allocations are their chunks.
class pool_calls {
 public:
  struct taker {
    pool_id pool = 0;  // 0 if the memory is no chunk
    // The call began before the source could see it, and will hand out the whole chunk.
    bool hands_it_out_unseen = false;
  };

  pool_calls() = default;
  pool_calls(const pool_calls&) = delete;
  pool_calls& operator=(const pool_calls&) = delete;
  virtual ~pool_calls() = default;

  // For the device memory that the calling thread has just taken, with these addresses on its
  // stack.
  virtual taker taker_of_memory(intake& in, std::span<const std::uint64_t> stack) = 0;
  // The program is about to queue a call of `function(argument)` on a stream.
  virtual void on_host_function(intake& in, std::uint64_t function, const void* argument) = 0;
};

// A block that a framework's pool hands out or takes back.
struct pooled_change {
  [[nodiscard]] bool is_new() const { return bytes > 0; }

  block_key key;
  std::int64_t bytes = 0;  // negative if it is freed
  int ordinal = 0;         // by which the program knows the device
};

// One thread's way into a watcher. While it lasts no other thread is inside, so a source needs no
// lock of its own.
class intake {
 public:
  intake(watcher& owner, watched_thread& thread);

  void emit(event what);
  // The same, but faster for the commonest events, which skip the variant.
  void emit(events::acquire&& taken);
  void emit(events::release&& released);
  void emit(events::range_begin&& begun);
  void emit(events::range_end&& ended);
  void emit(events::launch&& launched);

  // The time of the acquisitions that are emitted through this intake.
  [[nodiscard]] call_time now() const { return now_; }
  [[nodiscard]] int open_ranges() const;
  // A source need not report launches unless this is true.
  [[nodiscard]] bool wants_launches() const;
  // While marked steps repeat, launches are not needed. `set` turns them off and on, and is called
  // outside the watcher.
  void switch_launches_with(launch_switch::setter set);
  // Turns launches on again, since the program may be starting another loop.
  void turn_on_launches();
  // The calling line begins or ends a graph capture, or keeps a freed block from being reused.
  // Either explains the chunks that a pool takes next.
  void note_capture(bool begins);
  void note_delayed_reuse();
  // See `pool_calls::on_host_function`.
  void note_host_function(std::uint64_t function, const void* argument);

  process_facts& facts();

  // The next free id, for the device that the program knows by this number. Until the first is
  // given out, events go to the device that will get it.
  device_id add_device(int ordinal);
  // None for a device that has not been added.
  [[nodiscard]] std::optional<device_id> device_numbered(int ordinal) const;
  // Makes it the device of this thread's events that name none.
  void use_device(device_id device);

  // The same id for the same name and `variant`.
  pool_id pool_named(std::string_view name, pool_memory found, int variant = 0);
  [[nodiscard]] bool is_live(const block_key& key);
  // Lets an audited pool's id serve another pool of its name. False if it still has blocks.
  bool reuse_pool(pool_id pool);
  // The bytes from an address to the end of the device memory that it lies in, or 0.
  std::int64_t device_bytes_from(std::uint64_t address);
  // Whether the user has asked that this known pool be left alone.
  [[nodiscard]] bool is_opaque(std::string_view pool) const;
  // What this thread takes from the driver is that pool's memory, until this is called with 0.
  void grow_pool(pool_id pool);

  // The watcher keeps the source, and polls it from now on.
  void adopt(std::unique_ptr<polled_source> source);
  void adopt(std::unique_ptr<interpreter> frames);
  void adopt(std::unique_ptr<worker_threads> workers);
  void adopt(pool_calls& calls);  // which must outlive the watcher
  // From now on `sample_soon` is called.
  void ask_for_samples();
  // From now on `look_soon` is called. False if no launcher will read what a look finds. The next
  // four are only for a source that has got true.
  bool ask_for_looks();
  std::uint64_t climbs();  // see `time_slices`
  bool take_wish_for_new_models();
  std::vector<piled_block> take_piles(bool is_ending);  // see `rising_sites`
  // The live block that starts at an address: a pool's, or else the driver's.
  std::optional<block_key> block_at(std::uint64_t address);

  void read_driver();
  void read_driver_if_due();

  // For the code that attaches sinks. To a source it is an incomplete type.
  watcher& owner() { return owner_; }

 private:
  friend class watcher;

  watcher& owner_;
  watched_thread& thread_;
  call_time now_;
};

// Locks this process's watcher, and starts it if need be. Use `with_intake`.
class watcher_lock {
 public:
  watcher_lock() noexcept;
  watcher_lock(const watcher_lock&) = delete;
  watcher_lock& operator=(const watcher_lock&) = delete;
  ~watcher_lock();

  // False if the watcher could not start, or if this thread is inside it already.
  [[nodiscard]] bool is_held() const { return watcher_ != nullptr; }
  intake enter();
  void take_pooled_change(const pooled_change& change);
  void fail(const char* what) noexcept;

 private:
  watched_thread& this_thread();

  thread_slot& slot_;  // looked up once: that is a call in a library that is loaded late
  int programs_errno_;
  watcher* watcher_ = nullptr;
};

// Runs `action(watcher_lock&)`. What it throws marks the run as incomplete, and never reaches the
// program. A signal handler that interrupts it is ignored.
template <class Action>
void with_watcher_lock(Action action) noexcept {
  watcher_lock lock;
  if (!lock.is_held()) return;
  try {
    action(lock);
  } catch (const std::exception& error) {
    lock.fail(error.what());
  }
}

// Runs `action(intake&)` in the same way. This is how a source enters the watcher.
template <class Action>
void with_intake(Action action) noexcept {
  with_watcher_lock([&](watcher_lock& lock) {
    intake in = lock.enter();
    action(in);
  });
}

// The same as emitting the change through `with_intake`, at less cost in a training loop.
void report_pooled_change(const pooled_change& change) noexcept;

// For `events::release::began`, at the start of a call. It takes no lock.
call_time latest_call_time() noexcept;

}  // namespace vramledger
