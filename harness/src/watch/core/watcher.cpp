#include "watch/core/watcher.hpp"

#include <algorithm>

#include "common/base/posix.hpp"
#include "common/known/libraries.hpp"
#include "common/known/pools.hpp"

namespace vramledger {

watcher::watcher(watch_settings settings, const names_api* names)
    : settings_(std::move(settings)),
      stacks_(tables_.stacks, file_, settings_, names),
      ledger_(tables_.ledger, tables_.ranges, file_,
              {.plan = {.warmup = settings_.warmup},
               .sizes = settings_.sizes,
               .policy = between_readings::follow_blocks,
               .counts_launches = settings_.has_launcher(),
               .follows_pools = true,
               .follows_turns = settings_.has_launcher(),
               .explains = settings_.has_launcher()}) {
  if (settings_.keeps_trace) sinks_.push_back(&trace_);
  if (settings_.is_server) {
    load_.emplace(settings_.folder);
    ranges_.begin_phase(startup_range);
  }
  file_.sign();
}

void watcher::attach(event_sink& sink) {
  sinks_.push_back(&sink);
  samples_.at_new_scope();
}

bool watcher::detach(const event_sink& sink) {
  return std::erase(sinks_, &sink) > 0;
}

// Only one thread at a time counts, so this needs no locked instruction.
call_time watcher::next_call_time() {
  const call_time next = latest_call_time() + 1;
  call_time_.store(next, std::memory_order_relaxed);
  return next;
}

// Past the limit, threads share the last number.
[[gnu::cold, gnu::noinline]] std::uint8_t watcher::give_number(watched_thread& thread) {
  auto* const free = std::find_if(numbered_threads_.begin(), numbered_threads_.end() - 1,
                                  [](const auto& each) { return each.expired(); });
  *free = thread.weak_from_this();
  return thread.number.emplace(static_cast<std::uint8_t>(free - numbered_threads_.begin()));
}

device_id watcher::add_device(int ordinal) {
  const auto added = static_cast<device_id>(ordinals_.size());
  ledger_.ensure_device(added);
  if (added == 0) facts().first_context_time = nanoseconds_since_boot();
  ordinals_.push_back(ordinal);
  return added;
}

std::optional<device_id> watcher::device_numbered(int ordinal) const {
  const auto found = std::ranges::find(ordinals_, ordinal);
  if (found == ordinals_.end()) return std::nullopt;
  return static_cast<device_id>(found - ordinals_.begin());
}

pool_id watcher::pool_named(std::string_view name, pool_memory found, int variant) {
  const auto known = std::ranges::find_if(pools_, [&](const named_pool& each) {
    const bool is_of_this_kind =
        (each.found == pool_memory::audited) == (found == pool_memory::audited);
    return each.variant == variant && each.name == name && is_of_this_kind;
  });
  const auto pool = static_cast<pool_id>(known - pools_.begin());
  if (known != pools_.end()) return pool;
  publish(events::pool_named{.pool = pool, .name = name, .found = found});
  pools_.push_back({.name = std::string(name), .variant = variant, .found = found});
  if (found == pool_memory::audited) {
    audits_pools_ = true;
    if (look_up_pool(name).needs_events && facts().blind_pool.view() == name)
      facts().blind_pool.set("");
    pools_.back().is_lost = facts().why_blind(name) != blind_reason::not_known;
  } else if (found == pool_memory::announced) {
    origins_.add_seen_pool(name, pool);
  } else {
    reports_its_blocks_ = true;
    facts().blind_pool.set("");
  }
  return pool;
}

// Launches also say when to sample a pool. Under a test runner, any later test may start such a
// pool.
bool watcher::wants_launches() const {
  return settings_.has_launcher() || has_samplers_ || origins_.has_interpreter();
}

bool watcher::is_crowded() const {
  return tables_.ranges.nodes.is_half_full() || tables_.ranges.names.is_half_full() ||
         tables_.ledger.accounts.is_half_full() || tables_.ledger.texts.is_half_full();
}

// Makes "buffer 1", "buffer 2" and so on one name. `family` then owns the text that `name` views.
[[gnu::cold, gnu::noinline]] void watcher::fold_counter(std::string_view& name,
                                                        std::optional<std::string>& family) {
  family = label_counters_.family_of(name);
  if (!family && label_counters_.starts_family(name)) family = label_counters_.family_of(name);
  if (family) name = *family;
}

[[gnu::noinline]] void watcher::classify(intake& in, events::acquire& taken, stack_traits traits) {
  if (traits.pool != 0 && !std::exchange(has_seen_pool_.at(traits.pool - 1), true)) {
    const known_pool& pool = known_pools.at(traits.pool - 1);
    facts().set_bypassed(pool.name, pool.is_switched_off());
    facts().set_bypassed(pool.managed_pool, look_up_pool(pool.managed_pool).is_switched_off());
    for (const auto& source : polled_) source->on_new_pool(in);
  }
  origins_.classify(taken, in.thread_, traits);
  if (origins_.has_read_frames()) facts().runs_python = 1;
  if (taken.role == block_role::pool) {
    // Only the graph can use what a pool takes during a capture, so it belongs to the capturing
    // line.
    if (capturing_stack_ != no_stack) taken.origin.stack = capturing_stack_;
    if (delaying_stack_ != no_stack) {
      facts().delaying_stack = std::exchange(delaying_stack_, no_stack);
      ++facts().delayed_chunks;
    }
    taken.origin.name = pools_[taken.taken_by].name;
  } else if (traits.pool != 0 && taken.measure == gauge::allocated &&
             taken.backed != backing::mem_pool && !reports_its_blocks_) {
    const std::string_view pool = known_pools.at(traits.pool - 1).name;
    const bool is_seen = std::ranges::any_of(pools_, [&](const named_pool& each) {
      return each.found == pool_memory::audited && each.name == pool && !each.is_lost;
    });
    if (!is_seen && !facts().is_bypassed(pool)) facts().blind_pool.set(pool);
  }
}

void watcher::note_capture(watched_thread& thread, bool begins) {
  capturing_stack_ = begins && origins_.has_framework() ? origins_.stack_here(thread) : no_stack;
}

void watcher::note_delayed_reuse(watched_thread& thread) {
  delaying_stack_ = origins_.stack_here(thread);
}

void watcher::find_origin(intake& in, events::acquire& taken) {
  // A directive's line comes without its callers, which a suppression may name.
  if (!taken.origin.frames.empty() && is_audited(taken.key)) [[unlikely]]
    taken.origin.position.suppressed |= stacks_.of_this_thread().suppressed;
  if (origins_.has_framework() || !taken.origin.frames.empty()) [[unlikely]]
    return classify(in, taken,
                    origins_.find_stack(taken, in.thread_, /*wants_first_uses=*/!sinks_.empty()));
  const stack_traits traits = set_stack(taken.origin, stacks_.of_this_thread());
  if (traits.pool != 0) [[unlikely]]
    classify(in, taken, traits);
}

void watcher::route(intake& in, events::acquire& taken) {
  if (audits_pools_ && is_audited(taken.key) && !admit(taken)) return;
  taken.thread = number_of(in.thread_);
  taken.at = in.now();
  if (!taken.device) taken.device = in.thread_.device;
  taken.origin.position = ranges_.position_of(in.thread_);
  if (taken.bytes > 0) find_origin(in, taken);
  if (taken.origin.made_in != 0)
    taken.origin.stack = stacks_.with_callee(taken.origin.made_in, taken.origin.stack);
  std::optional<std::string> family;
  if (!taken.origin.name.empty()) fold_counter(taken.origin.name, family);
  const bool is_also_a_block = pool_calls_ != nullptr && mark_if_chunk(in, taken);
  publish(taken);
  follow_need_for_launches();
  if (looks_) [[unlikely]]
    look_if_due(in.thread_);
  if (is_also_a_block) [[unlikely]]
    hand_out_whole(in, taken);
}

void watcher::route(intake& in, events::refusal& refused) {
  if (!refused.device) refused.device = in.thread_.device;
  refused.bytes = std::clamp<std::int64_t>(refused.bytes, 0, limits::bytes);
  origins_.find_stack(refused, in.thread_);
  publish(refused);
  if (!looks_) return;
  looks_->note_refusal();
  look_if_due(in.thread_);
}

[[gnu::noinline]] void watcher::look_if_due(const watched_thread& thread) {
  if (!looks_ || !looks_->is_due(ledger_, thread.is_worker.value_or(false))) return;
  for (const auto& source : polled_) source->look_soon();
}

void watcher::route(intake&, events::label& labelled) {
  std::optional<std::string> family;
  fold_counter(labelled.name, family);
  publish(labelled);
}

[[gnu::noinline]] bool watcher::is_compilation(range_stacks::edge edge) const {
  return !edge.lacks_room &&
         tables_.ranges.shown_name(edge.range).starts_with(compilation_range_prefix);
}

void watcher::route(intake& in, events::range_begin& begun) {
  const range_id outside = ranges_.position_of(in.thread_).range;
  const range_stacks::edge opened = ranges_.begin(in.thread_, begun);
  begun.range = opened.range;
  if (begun.range != outside && is_reading_due_at(opened)) read_in(in, outside);
  if (has_samplers_ && is_compilation(opened)) ++compilations_;
  publish(begun);
  if (opened.is_step) begin_step(in, outside);
}

void watcher::route(intake& in, events::range_end& ended) {
  const range_stacks::edge closed = ranges_.end(in.thread_, ended);
  if (!closed.exists) return;
  ended.range = closed.range;
  if (compilations_ > 0 && is_compilation(closed)) --compilations_;
  const bool is_read = is_reading_due_at(closed);
  if (is_read) read_at_end_of(in, ended.range);
  if (closed.is_step) end_step(in, ended.range, is_read);
  publish(ended);
}

bool watcher::is_step_kernel(const events::launch& launched) {
  if (step_kernels_.size() == 16 * limits::kernels) step_kernels_.clear();
  const auto [known, is_new] = step_kernels_.try_emplace(launched.identity);
  if (is_new) known->second = matches_kernel(settings_.step.kernel, launched.kernel);
  return known->second;
}

[[gnu::noinline]] void watcher::sample_soon(intake& in) {
  for (const auto& source : polled_) {
    if (source->sample_soon(in)) samples_.count_sample();
  }
}

// An optimizer's step is counted even under --step or --no-step, since a baseline may rest on it.
[[gnu::noinline]] void watcher::count_framework_step(intake& in, const events::launch& stepped) {
  const auto captures_it = [&](const auto& source) { return source->captures_framework_step(in); };
  if (!settings_.has_launcher() ||
      (!stepped.is_replayed && std::ranges::any_of(polled_, captures_it)))
    return;
  const clock_state& clock = tables_.ledger.clock;
  const std::int64_t steps = clock.kernels[clock_state::framework_steps].launches;
  if (!clock.has_marks() && schedule_.at_step_end(steps, ledger_.mem_pool_live())) read_driver(in);
  publish(stepped);
  // If the user has named the step's kernel, launches must stay on.
  if (!settings_.step.kernel.empty()) ledger_.clock().turn_on_launch_callbacks();
  follow_need_for_launches();
}

void watcher::route(intake& in, events::launch& launched) {
  if (!launched.device) launched.device = in.thread_.device;
  if (launched.is_framework_step) return count_framework_step(in, launched);
  launched.is_step_kernel = !settings_.step.kernel.empty() && is_step_kernel(launched);
  if (compilations_ == 0) {
    const step_clock& clock = ledger_.clock();
    if (settings_.has_launcher() && !clock.is_in_marked_steps() &&
        schedule_.at_launch(clock.later_loops()))
      read_driver(in);
    publish(launched);
  }
  if (has_samplers_ && (compilations_ > 0 || samples_.allows_at_launch(tables_.ledger)))
    sample_soon(in);
}

// The program's own step marks are ignored under --step, --step-kernel and --no-step.
void watcher::route(intake& in, events::step edge) {
  if (settings_.step.choices() > 0) return;
  const range_id here = ranges_.position_of(in.thread_).range;
  switch (edge) {
    case events::step::setup_ends: return publish(edge);
    case events::step::begins: return begin_step(in, here);
    case events::step::ends: return end_step(in, here, /*was_just_read=*/false);
  }
}

void watcher::begin_step(intake& in, range_id outside) {
  ranges_.lead(in.thread_, /*by_stepping=*/true);
  if (tables_.ledger.setup_taken == 0) read_in(in, outside);
  publish(events::step::begins);
}

void watcher::end_step(intake& in, range_id inside, bool was_just_read) {
  catch_up(in);
  const std::int64_t steps = tables_.ledger.clock.kernels[clock_state::marked_steps].launches;
  if (schedule_.at_step_end(steps, ledger_.mem_pool_live()) && !was_just_read)
    read_at_end_of(in, inside);
  publish(events::step::ends);
  if (settings_.has_launcher()) follow_need_for_launches();
  if (has_samplers_) sample_soon(in);
}

void watcher::catch_up(intake& in) {
  for (const auto& source : polled_) source->catch_up(in);
}

bool watcher::is_reading_due_at(range_stacks::edge edge) {
  return !edge.lacks_room &&
         schedule_.at_range_edge(edge.range, tables_.ranges.nodes[edge.range].calls);
}

[[gnu::cold, gnu::noinline]] void watcher::read_in(intake& in, range_id range) {
  schedule_.take([&] {
    catch_up(in);
    for (const auto& source : polled_) source->read_driver(in, range);
  });
}

void watcher::read_at_end_of(intake& in, range_id range) {
  const std::int64_t before = ledger_.drivers_part();
  read_in(in, range);
  schedule_.note_reading_at_end_of(range, ledger_.drivers_part() > before);
}

}  // namespace vramledger
