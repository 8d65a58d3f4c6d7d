// The part of `watcher` that books a pool's blocks in batches.
//
// A framework's work between two allocations evicts the ledger's code and data from the processor's
// caches, and to fetch them costs more than the booking. So only the interpreter's frames are read
// at once. The rest waits until anything else enters the watcher, which keeps all events in order.

#include "watch/core/watcher.hpp"

namespace vramledger {
namespace {

events::acquire acquisition_of(const pooled_change& change, std::optional<device_id> device) {
  return {.key = change.key, .bytes = change.bytes, .measure = gauge::pooled, .device = device};
}

}  // namespace

// A batch pays only while launch callbacks are off, since any other event ends it. There is none
// while a scope is open, which needs machine frames, or after the process's end, when no event may
// follow. A server has none either, since the signal that stops it would lose the batch.
[[gnu::noinline]] bool watcher::start_batch(watched_thread& thread, device_id device) {
  if (ledger_.clock().needs_launches() || !sinks_.empty() || facts().ended != 0 || load_)
    return false;
  batch_.room_below_peak = ledger_.room_below_peak(device, gauge::pooled);
  batch_.thread = thread.shared_from_this();
  batch_.device = device;
  batch_.changes.clear();
  return true;
}

// A process that is killed loses its batch, so a block that sets a new peak never waits.
bool watcher::add_to_batch(watched_thread& thread, const pooled_change& change, device_id device) {
  if (!batch_.can_take(thread, device)) {
    book_batch();
    if (!start_batch(thread, device)) return false;
  }
  if (change.bytes > batch_.room_below_peak) return false;
  const auto stack = change.is_new() ? origins_.stack_for_batch(thread) : stored_stack{};
  // A new stack may begin another loop, whose first launch must not be missed.
  if (!stack || stack->stack > ledger_.clock().newest_stack()) return false;
  batch_.changes.push_back({change, *stack, origins_.running_module()});
  batch_.room_below_peak -= change.bytes;
  return true;
}

void watcher::take_pooled_change(watched_thread& thread, const pooled_change& change) {
  const std::optional<device_id> device = device_numbered(change.ordinal);
  if (!device || !add_to_batch(thread, change, *device)) book_at_once(thread, change, device);
}

[[gnu::noinline]] void watcher::book_at_once(watched_thread& thread, const pooled_change& change,
                                             std::optional<device_id> device) {
  book_batch();
  follow_load(thread);
  intake in(*this, thread);
  change.is_new() ? in.emit(acquisition_of(change, device)) : in.emit(events::release{change.key});
}

void watcher::book_batched(watched_thread& thread, const block_batch::batched_change& batched) {
  if (!batched.change.is_new()) return publish(events::release{batched.change.key});
  events::acquire taken = acquisition_of(batched.change, batch_.device);
  taken.at = next_call_time();
  taken.thread = number_of(thread);
  taken.origin.module = batched.module;
  taken.origin.position = ranges_.position_of(thread);
  origins_.classify(taken, thread, origins_.set_batched_stack(taken, thread, batched.stack));
  publish(taken);
}

[[gnu::noinline]] void watcher::book_batch() {
  const std::shared_ptr<watched_thread> thread = std::move(batch_.thread);
  if (!thread) return;
  for (const auto& each : batch_.changes) book_batched(*thread, each);
  follow_need_for_launches();
  look_if_due(*thread);
}

}  // namespace vramledger
