#include "watch/core/origin_finder.hpp"

#include <sys/prctl.h>

#include "common/base/hash.hpp"

namespace vramledger {
namespace {

// Past this we start afresh. The stacks themselves stay in their table.
constexpr std::size_t most_fingerprints = 16'384;
// A program that keeps its first gradients must not make us keep them too.
constexpr std::size_t most_seeds = 16;

bool runs_backward_passes(watched_thread& thread) {
  if (!thread.runs_backward_passes) {
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    thread.runs_backward_passes = std::string_view(name.data()).starts_with(backward_thread_prefix);
  }
  return *thread.runs_backward_passes;
}

// A workspace outlives the tuning that first needs it, and is made later if there is none.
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

void origin_finder::adopt(std::unique_ptr<interpreter> frames) {
  interpreter_ = std::move(frames);
  meets_frameworks_ = true;
}

void origin_finder::see_into(std::string_view name, pool_id pool) {
  meets_frameworks_ = true;
  const auto* known = std::ranges::find(known_pools, name, &known_pool::name);
  if (known != known_pools.end()) seen_pools_.at(known - known_pools.begin() + 1) = pool;
}

std::optional<stored_stack> origin_finder::interpreted_stack() {
  fingerprint_.clear();
  if (interpreter_) interpreter_->take_fingerprint(fingerprint_);
  if (fingerprint_.empty()) return std::nullopt;
  const auto known = by_fingerprint_.find(fingerprint_);
  return known != by_fingerprint_.end() ? known->second : remember_fingerprint();
}

[[gnu::cold, gnu::noinline]] stored_stack origin_finder::remember_fingerprint() {
  if (by_fingerprint_.size() == most_fingerprints) by_fingerprint_.clear();
  return by_fingerprint_[fingerprint_] = stacks_.store(interpreter_->frames());
}

void origin_finder::forget_dead_seeds() {
  std::erase_if(seeds_,
                [this](const seed& each) { return !ledger_.is_live(each.key, each.acquired_at); });
}

void origin_finder::note_seed(const events::acquire& taken, stored_stack script) {
  forget_dead_seeds();
  if (seeds_.size() < most_seeds) seeds_.push_back({taken.key, taken.at, script});
}

// The frames of the thread that waits for the pass. None if there is any doubt which that is.
stored_stack origin_finder::caller_of_backward_pass() {
  forget_dead_seeds();
  const auto is_like_first = [this](const seed& each) {
    return each.stack.stack == seeds_.front().stack.stack;
  };
  const bool is_sure = !seeds_.empty() && std::ranges::all_of(seeds_, is_like_first);
  return is_sure ? seeds_.front().stack : stored_stack{};
}

// Unchanged on a thread that runs no backward passes.
stored_stack origin_finder::under_backward_pass(stored_stack inner, watched_thread& thread) {
  if (!runs_backward_passes(thread)) return inner;
  if (!backward_mark_) backward_mark_ = stacks_.store(std::array{named_frame{backward_pass_frame}});
  return stacks_.joined(inner, stacks_.joined(*backward_mark_, caller_of_backward_pass()));
}

// None if the thread does no work for a script. The backward pass's does, even with no frames.
std::optional<stored_stack> origin_finder::script_of(watched_thread& thread) {
  // Asked first, so that a batch that another thread books finds the answer.
  const bool is_in_backward_pass = runs_backward_passes(thread);
  if (const auto script = interpreted_stack()) return script;
  return interpreter_ && is_in_backward_pass ? std::optional(stored_stack{}) : std::nullopt;
}

stored_stack origin_finder::stack_of(const events::acquire& taken, watched_thread& thread,
                                     bool wants_first_uses) {
  if (!taken.origin.frames.empty()) return stacks_.store(taken.origin.frames);
  const std::optional<stored_stack> script = script_of(thread);
  stored_stack found = script.value_or(stored_stack{});
  const bool is_a_tensor = taken.measure == gauge::pooled || taken.backed == backing::pool;
  if (is_a_tensor && found.traits.seeds_backward_pass) note_seed(taken, found);

  // Machine frames tell little of a Python program's tensors, and cost more than all the rest.
  const bool is_a_scripts_tensor = taken.measure == gauge::pooled && script;
  if (!is_a_scripts_tensor) {
    found = stacks_.joined(stacks_.of_this_thread(), found);
  } else if (taken.bytes >= smallest_workspace && (wants_first_uses || found.traits.is_tuning)) {
    found.traits.makes_workspace = stacks_.of_this_thread().traits.makes_workspace;
  }
  return under_backward_pass(found, thread);
}

std::optional<stored_stack> origin_finder::script_to_keep(watched_thread& thread) {
  const std::optional<stored_stack> script = script_of(thread);
  return script && script->traits.is_tuning ? std::nullopt : script;
}

stack_traits origin_finder::give_kept_stack(events::acquire& taken, watched_thread& thread,
                                            stored_stack script) {
  if (script.traits.seeds_backward_pass) note_seed(taken, script);
  return give_stack(taken.origin, under_backward_pass(script, thread));
}

// 0 for none.
pool_id origin_finder::pool_that_takes(const events::acquire& taken, const watched_thread& thread,
                                       stack_traits traits) const {
  const bool is_on_device = taken.measure == gauge::allocated || taken.measure == gauge::managed;
  if (!is_on_device) return 0;
  return thread.growing_pool != 0 ? thread.growing_pool : seen_pools_[traits.pool];
}

void origin_finder::tell_whose(events::acquire& taken, const watched_thread& thread,
                               stack_traits traits) const {
  taken.taken_by = static_cast<std::uint16_t>(pool_that_takes(taken, thread, traits));
  // What comes from the driver's own pool is a single tensor.
  if (taken.taken_by != 0 && taken.backed != backing::pool) {
    taken.role = block_role::pool;
  } else if (is_a_cache(taken, traits)) {
    taken.role = block_role::cache;
  }
  taken.origin.is_first_use |= traits.makes_workspace || traits.is_importing ||
                               (interpreter_ && traits.is_in_caching_library);
}

[[gnu::noinline]] stack_traits origin_finder::find_stack(events::acquire& taken,
                                                         watched_thread& thread,
                                                         bool wants_first_uses) {
  return give_stack(taken.origin, stack_of(taken, thread, wants_first_uses));
}

void origin_finder::find_stack(events::refusal& refused, watched_thread& thread) {
  give_stack(refused.origin, stack_of({.origin = refused.origin}, thread, false));
}

}  // namespace vramledger
