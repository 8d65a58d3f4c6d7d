// The part of `watcher` that books a training loop's tensors in batches.
//
// A framework's work between two tensors drives the ledger's code and data out of the processor's
// caches, and to fetch them costs more than the booking. So only the Python frames are read at
// once. The rest waits until anything else enters the watcher, which keeps all events in order.

#include "watch/core/watcher.hpp"

namespace vramledger {
namespace {

events::acquire acquisition_of(const tensor_change& change, std::optional<device_id> device) {
  return {.key = change.key, .bytes = change.bytes, .measure = gauge::pooled, .device = device};
}

}  // namespace

// Only in marked steps that need no launches, since any other event ends a batch. A scope wants
// machine frames, and past the process's end nothing else may come to book the batch.
[[gnu::noinline]] bool watcher::start_batch(watched_thread& thread, device_id device) {
  if (ledger_.clock().needs_launches() || !sinks_.empty() || facts().ended != 0) return false;
  batch_.room_below_peak = ledger_.room_below_peak(device, gauge::pooled);
  batch_.thread = thread.shared_from_this();
  batch_.device = device;
  batch_.changes.clear();
  return true;
}

// A process that is killed loses its batch, so a tensor that sets a new peak never waits.
bool watcher::add_to_batch(watched_thread& thread, const tensor_change& change, device_id device) {
  if (!batch_.can_take(thread, device)) {
    book_batch();
    if (!start_batch(thread, device)) return false;
  }
  if (change.bytes > batch_.room_below_peak) return false;
  const auto script = change.is_new() ? origins_.script_to_keep(thread) : stored_stack{};
  // A new stack may begin another loop, whose first launch must be heard.
  if (!script || script->stack > ledger_.clock().newest_stack()) return false;
  batch_.changes.push_back({change, *script});
  batch_.room_below_peak -= change.bytes;
  return true;
}

void watcher::take_tensor(watched_thread& thread, const tensor_change& change) {
  const std::optional<device_id> device = device_numbered(change.ordinal);
  if (!device || !add_to_batch(thread, change, *device)) book_at_once(thread, change, device);
}

[[gnu::noinline]] void watcher::book_at_once(watched_thread& thread, const tensor_change& change,
                                             std::optional<device_id> device) {
  book_batch();
  intake in(*this, thread);
  change.is_new() ? in.emit(acquisition_of(change, device)) : in.emit(events::release{change.key});
}

void watcher::book_kept(watched_thread& thread, const tensor_batch::kept_change& kept) {
  if (!kept.change.is_new()) return publish(events::release{kept.change.key});
  events::acquire taken = acquisition_of(kept.change, batch_.device);
  taken.at = next_call_time();
  taken.origin.position = ranges_.position_of(thread);
  origins_.tell_whose(taken, thread, origins_.give_kept_stack(taken, thread, kept.script));
  publish(taken);
}

[[gnu::noinline]] void watcher::book_batch() {
  const std::shared_ptr<watched_thread> thread = std::move(batch_.thread);
  if (!thread) return;
  for (const auto& each : batch_.changes) book_kept(*thread, each);
  follow_need_for_launches();
}

}  // namespace vramledger
