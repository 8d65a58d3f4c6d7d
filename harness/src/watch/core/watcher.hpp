#pragma once

#include <atomic>
#include <unordered_map>
#include <vector>

#include "ledger/file/load_flag.hpp"
#include "ledger/file/writer.hpp"
#include "ledger/ledger.hpp"
#include "watch/core/block_batch.hpp"
#include "watch/core/intake.hpp"
#include "watch/core/look_schedule.hpp"
#include "watch/core/origin_finder.hpp"
#include "watch/core/range_stacks.hpp"
#include "watch/core/reading_schedule.hpp"
#include "watch/core/sampling_schedule.hpp"
#include "watch/core/trace_sink.hpp"

namespace vramledger {

// Stands between one process's sources and its sinks. It adds to each event what a source
// cannot know (its range, its call stack, whether it is a step) and gives it to the ledger, and
// then to the other sinks. Not thread-safe.
class watcher {
 public:
  explicit watcher(watch_settings settings, const names_api* names = nullptr);

  // A sink gets the events from now on, until it is detached. False if it was not attached.
  void attach(event_sink& sink);
  bool detach(const event_sink& sink);

  [[nodiscard]] const process_tables& tables() const { return tables_; }
  [[nodiscard]] const ledger& whole_ledger() const { return ledger_; }
  process_facts& facts() { return tables_.head.facts; }
  void set_main_thread(watched_thread& thread) { ranges_.lead(thread, /*by_stepping=*/false); }
  [[nodiscard]] bool has_launcher() const { return settings_.has_launcher(); }
  void catch_up(intake& in);
  // Call this whenever a thread enters, before its events.
  void follow_load(watched_thread& thread) {
    if (load_) [[unlikely]]
      follow_load_of_server(thread);
  }
  // The change may wait in a batch, which must be booked before an intake is made.
  void take_pooled_change(watched_thread& thread, const pooled_change& change);
  [[nodiscard]] bool has_batch() const { return batch_.thread != nullptr; }
  void book_batch();
  // These two may be used from any thread.
  launch_switch& launches() { return launches_; }
  [[nodiscard]] call_time latest_call_time() const {
    return call_time_.load(std::memory_order_relaxed);
  }

 private:
  friend class intake;

  struct named_pool {
    std::string name;
    int variant = 0;
    pool_memory found = pool_memory::by_address;
    // The rest is for an audited pool.
    bool is_lost = false;
    block_key chunk;  // its latest on a device
    call_time chunk_taken_at = 0;
  };

  call_time next_call_time();
  device_id add_device(int ordinal);
  void note_capture(watched_thread& thread, bool begins);
  void note_delayed_reuse(watched_thread& thread);
  [[nodiscard]] std::optional<device_id> device_numbered(int ordinal) const;
  pool_id pool_named(std::string_view name, pool_memory found, int variant);
  [[nodiscard]] bool wants_launches() const;
  void adopt(std::unique_ptr<polled_source> source) { polled_.push_back(std::move(source)); }

  void route(intake& in, events::acquire& taken);
  void route(intake& /*in*/, events::release& released) {
    if (audits_pools_) [[unlikely]]
      audit_release(released);
    publish(released);
  }
  void route(intake& in, events::mapping& changed);
  void route(intake& /*in*/, events::pool_lost& lost) { lose(lost); }
  void route(intake& in, events::refusal& refused);
  void route(intake& in, events::label& labelled);
  void route(intake& in, events::range_begin& begun);
  void route(intake& in, events::range_end& ended);
  void route(intake& in, events::launch& launched);
  void route(intake& in, events::step edge);
  template <class Event>
  void route(intake& in, Event& what) {
    if constexpr (requires { what.device.value(); })
      what.device = what.device.value_or(in.thread_.device);
    publish(what);
  }

  template <class Event>
  void publish(const Event& what) {
    ledger_.book(what);
    for (event_sink* sink : sinks_) sink->take(what);
  }

  void follow_load_of_server(watched_thread& thread);

  std::uint8_t number_of(watched_thread& thread) {
    return thread.number ? *thread.number : give_number(thread);
  }
  std::uint8_t give_number(watched_thread& thread);

  bool start_batch(watched_thread& thread, device_id device);
  bool add_to_batch(watched_thread& thread, const pooled_change& change, device_id device);
  void book_batched(watched_thread& thread, const block_batch::batched_change& batched);
  void book_at_once(watched_thread& thread, const pooled_change& change,
                    std::optional<device_id> device);

  [[nodiscard]] bool is_audited(const block_key& key) const {
    return key.space == id_space::pooled && key.pool < pools_.size() &&
           pools_[key.pool].found == pool_memory::audited;
  }
  bool admit(events::acquire& taken);
  void lose(events::pool_lost lost);
  void audit_release(const events::release& released);
  void release_blocks_between(std::uint64_t first, std::uint64_t end, call_time after,
                              call_time until);
  bool reuse_pool(pool_id pool);
  bool mark_if_chunk(intake& in, events::acquire& taken);
  void hand_out_whole(intake& in, const events::acquire& chunk);

  void find_origin(intake& in, events::acquire& taken);
  void classify(intake& in, events::acquire& taken, stack_traits traits);
  void count_framework_step(intake& in, const events::launch& stepped);
  void follow_need_for_launches() {
    launches_.want(has_samplers_ || ledger_.clock().needs_launches());
  }
  void sample_soon(intake& in);
  void look_if_due(const watched_thread& thread);
  bool is_step_kernel(const events::launch& launched);
  void fold_counter(std::string_view& name, std::optional<std::string>& family);
  [[nodiscard]] bool is_crowded() const;
  void begin_step(intake& in, range_id outside);
  void end_step(intake& in, range_id inside, bool was_just_read);

  void read_driver(intake& in) { read_in(in, ranges_.position_of(in.thread_).range); }
  void read_driver_if_due(intake& in) {
    if (schedule_.at_call()) read_driver(in);
  }
  void read_in(intake& in, range_id range);
  void read_at_end_of(intake& in, range_id range);
  [[nodiscard]] bool is_compilation(range_stacks::edge edge) const;
  bool is_reading_due_at(range_stacks::edge edge);

  watch_settings settings_;
  ledger_file_writer file_{settings_.folder};
  process_tables& tables_ = file_.tables();
  counter_names range_counters_{[this] { return is_crowded(); }};
  counter_names label_counters_{[this] { return is_crowded(); }};
  range_tree tree_{tables_.ranges, file_, &range_counters_};
  range_stacks ranges_{tree_, settings_};
  stack_store stacks_;
  std::unordered_map<std::uint64_t, bool> step_kernels_;  // by identity
  reading_schedule schedule_;
  sampling_schedule samples_;
  std::optional<look_schedule> looks_;
  std::optional<load_flag> load_;  // only in a server
  std::array<std::weak_ptr<watched_thread>, limits::threads> numbered_threads_;
  launch_switch launches_;
  bool has_samplers_ = false;
  bool reports_its_blocks_ = false;  // the program reports its pool's blocks, so no pool is blind
  bool audits_pools_ = false;
  pool_calls* pool_calls_ = nullptr;
  int compilations_ = 0;  // how many are under way
  ledger ledger_;
  origin_finder origins_{stacks_, ledger_};
  block_batch batch_;
  stack_id capturing_stack_ = no_stack;  // of the line that began the graph capture now under way
  stack_id delaying_stack_ =
      no_stack;  // of the latest call that delays reuse, since a pool last grew
  std::vector<event_sink*> sinks_;
  std::vector<std::unique_ptr<polled_source>> polled_;
  std::array<bool, known_pools.size()> has_seen_pool_{};
  std::vector<int> ordinals_;          // by device
  std::vector<named_pool> pools_{{}};  // by id
  std::atomic<call_time> call_time_{0};
  trace_sink trace_{tables_.trace, file_, ledger_};
};

}  // namespace vramledger
