#include "watch/core/origin_finder.hpp"

#include "common/base/hash.hpp"

namespace vramledger {
namespace {

// Past this many, the fingerprints are forgotten. The stacks themselves stay in their table.
constexpr std::size_t most_fingerprints = 16'384;

// What tuning allocates is a cache. A workspace is not: it outlives the tuning that first needs it,
// and without tuning it would be made later anyway.
bool is_a_cache(const events::acquire& taken, stack_traits traits) {
  // A tuner times each trial with events of its own.
  if (!counts_bytes(taken.measure) && taken.measure != gauge::events) return false;
  if (taken.measure == gauge::pinned) return traits.has_pinned_cache;
  return traits.is_tuning && !traits.makes_workspace && !traits.is_in_caching_library;
}

}  // namespace

std::size_t origin_finder::words_hash::operator()(
    const std::vector<std::uint64_t>& words) const noexcept {
  std::size_t hash = 0;
  for (const std::uint64_t word : words) hash = hash_of_parts(hash + word);
  return hash;
}

origin_finder::origin_finder(stack_store& stacks, ledger& whole_ledger)
    : stacks_(stacks),
      ledger_(whole_ledger),
      is_live_([&whole_ledger](const block_key& key, call_time acquired_at) {
        return whole_ledger.is_live(key, acquired_at);
      }) {}

void origin_finder::adopt(std::unique_ptr<interpreter> frames) {
  interpreter_ = std::move(frames);
  has_framework_ = true;
}

void origin_finder::add_seen_pool(std::string_view name, pool_id pool) {
  has_framework_ = true;
  if (row_of_pool(name) < known_pools.size()) seen_pools_.at(row_of_pool(name) + 1) = pool;
}

[[gnu::cold, gnu::noinline]] stored_stack origin_finder::remember_fingerprint() {
  if (by_fingerprint_.size() == most_fingerprints) by_fingerprint_.clear();
  return by_fingerprint_[fingerprint_] = stacks_.store(interpreter_->frames());
}

bool origin_finder::is_worker(watched_thread& thread) {
  if (!workers_) return false;
  if (!thread.is_worker) thread.is_worker = workers_->includes_calling_thread();
  return *thread.is_worker;
}

void origin_finder::note_if_starting_worker(const events::acquire& taken, stored_stack stack) {
  if (stack.traits.starts_worker && workers_) workers_->note_start(taken, stack, is_live_);
}

stored_stack origin_finder::with_workers_caller(stored_stack inner, watched_thread& thread) {
  if (!is_worker(thread)) return inner;
  if (!separator_) separator_ = stacks_.store(std::array{workers_->separator()});
  return stacks_.joined(inner, stacks_.joined(*separator_, workers_->caller(is_live_)));
}

// None if the thread does no work for the interpreter. A worker thread does, even with no frames.
std::optional<stored_stack> origin_finder::interpreted_stack(watched_thread& thread) {
  // Asked now, on the thread itself, since another thread may be the one that books its batch.
  const bool works_for_a_caller = is_worker(thread);
  if (!interpreter_) return std::nullopt;
  fingerprint_.clear();
  interpreter_->take_fingerprint(fingerprint_);
  if (fingerprint_.empty())
    return works_for_a_caller ? std::optional(stored_stack{}) : std::nullopt;
  const auto known = by_fingerprint_.find(fingerprint_);
  return known != by_fingerprint_.end() ? known->second : remember_fingerprint();
}

// A workspace that stays is taken in the first step. One that goes at once is the last block of its
// operation, so it is part of a peak only if it sets that.
bool origin_finder::may_be_scratch_at_the_peak(const events::acquire& taken) {
  constexpr std::int64_t most_early_searches = 4096;
  const clock_state& clock = ledger_.state().clock;
  if (!workers_ || !taken.device || clock.counts_launches == 0) return false;
  if (clock.kernels[clock_state::framework_steps].launches == 0 &&
      early_searches_++ < most_early_searches)
    return true;
  return *taken.device < ledger_.state().devices.size() &&
         taken.bytes > ledger_.room_below_peak(*taken.device, gauge::pooled);
}

stored_stack origin_finder::stack_of(const events::acquire& taken, watched_thread& thread,
                                     bool wants_first_uses) {
  if (!taken.origin.frames.empty()) return stacks_.store(taken.origin.frames);
  const std::optional<stored_stack> interpreted = interpreted_stack(thread);
  stored_stack found = interpreted.value_or(stored_stack{});
  const bool is_pooled = taken.measure == gauge::pooled;
  if (is_pooled || taken.backed == backing::mem_pool) note_if_starting_worker(taken, found);

  // Machine frames tell little of a Python program's pooled blocks, and cost more than all the
  // rest.
  if (!is_pooled || !interpreted) {
    found = stacks_.joined(stacks_.of_this_thread(), found);
  } else if (taken.bytes >= smallest_workspace) {
    const bool seeks_first_use = wants_first_uses || found.traits.is_tuning;
    if (seeks_first_use || may_be_scratch_at_the_peak(taken)) {
      const stack_traits machine = stacks_.of_this_thread().traits;
      found.traits.makes_workspace = seeks_first_use && machine.makes_workspace;
      found.traits.takes_scratch = machine.takes_scratch;
    }
  }
  return with_workers_caller(found, thread);
}

std::optional<stored_stack> origin_finder::stack_for_batch(watched_thread& thread) {
  const std::optional<stored_stack> interpreted = interpreted_stack(thread);
  return interpreted && interpreted->traits.is_tuning ? std::nullopt : interpreted;
}

stack_traits origin_finder::set_batched_stack(events::acquire& taken, watched_thread& thread,
                                              stored_stack stack) {
  note_if_starting_worker(taken, stack);
  return set_stack(taken.origin, with_workers_caller(stack, thread));
}

// The pool that takes this block from the driver as a chunk, or 0.
pool_id origin_finder::pool_that_takes(const events::acquire& taken, const watched_thread& thread,
                                       stack_traits traits) const {
  if (!is_device_allocation(taken.measure)) return 0;
  return thread.growing_pool != 0 ? thread.growing_pool : seen_pools_[traits.pool];
}

void origin_finder::classify(events::acquire& taken, const watched_thread& thread,
                             stack_traits traits) const {
  taken.taken_by = static_cast<std::uint16_t>(pool_that_takes(taken, thread, traits));
  // A framework that uses the stream-ordered pool takes each block by itself, so that is no chunk.
  if (taken.taken_by != 0 && taken.backed != backing::mem_pool) {
    taken.role = block_role::pool;
  } else if (is_a_cache(taken, traits)) {
    taken.role = block_role::cache;
  }
  taken.origin.is_first_use |= traits.makes_workspace || traits.is_first_use ||
                               (interpreter_ && traits.is_in_caching_library);
}

[[gnu::noinline]] stack_traits origin_finder::find_stack(events::acquire& taken,
                                                         watched_thread& thread,
                                                         bool wants_first_uses) {
  const stack_traits traits = set_stack(taken.origin, stack_of(taken, thread, wants_first_uses));
  if (taken.origin.frames.empty()) taken.origin.module = running_module();
  taken.origin.is_scratch = traits.takes_scratch;
  return traits;
}

void origin_finder::find_stack(events::refusal& refused, watched_thread& thread) {
  set_stack(refused.origin,
            stack_of({.origin = refused.origin}, thread, /*wants_first_uses=*/false));
}

}  // namespace vramledger
