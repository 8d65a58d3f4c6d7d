#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "common/known/libraries.hpp"
#include "common/known/pools.hpp"
#include "ledger/ledger.hpp"
#include "watch/core/intake.hpp"
#include "watch/core/watched_thread.hpp"
#include "watch/stacks/stack_store.hpp"

namespace vramledger {

inline stack_traits give_stack(block_origin& origin, stored_stack found) {
  origin.stack = found.stack;
  origin.position.suppressed |= found.suppressed;
  return found.traits;
}

// Works out where a block comes from: its machine frames, its interpreter's frames and the backward
// pass that it is made for. From those it tells whether the block is the program's own.
class origin_finder {
 public:
  origin_finder(stack_store& stacks, ledger& whole_ledger)
      : stacks_(stacks), ledger_(whole_ledger) {}

  void adopt(std::unique_ptr<interpreter> frames);
  [[nodiscard]] bool has_interpreter() const { return interpreter_ != nullptr; }
  // A program may link an interpreter, and never call CUDA from it.
  [[nodiscard]] bool has_read_frames() const { return !by_fingerprint_.empty(); }
  // Until then the machine frames are all there is to a block.
  [[nodiscard]] bool meets_frameworks() const { return meets_frameworks_; }
  // If it is a known pool with a library of its own, what that library takes is the pool's memory.
  void see_into(std::string_view name, pool_id pool);

  // `wants_first_uses` costs a pool's large blocks their machine frames.
  stack_traits find_stack(events::acquire& taken, watched_thread& thread, bool wants_first_uses);
  void find_stack(events::refusal& refused, watched_thread& thread);
  // The interpreter's frames if there are any, since they cost far less.
  stack_id stack_here(watched_thread& thread) {
    return stack_of({.measure = gauge::pooled}, thread, false).stack;
  }
  // `find_stack` in two parts, for a tensor that is booked later. The first gives none if the
  // tensor needs its machine frames, which will be gone by then.
  std::optional<stored_stack> script_to_keep(watched_thread& thread);
  stack_traits give_kept_stack(events::acquire& taken, watched_thread& thread, stored_stack script);
  // Sets its role, and says whether it is a first use.
  void tell_whose(events::acquire& taken, const watched_thread& thread, stack_traits traits) const;

 private:
  struct words_hash {
    std::size_t operator()(const std::vector<std::uint64_t>& words) const noexcept;
  };

  // The first gradient of a backward pass. Its line is the one that started the pass.
  struct seed {
    block_key key;
    call_time acquired_at = 0;
    stored_stack stack;
  };

  void note_seed(const events::acquire& taken, stored_stack script);
  stored_stack under_backward_pass(stored_stack inner, watched_thread& thread);
  std::optional<stored_stack> script_of(watched_thread& thread);
  stored_stack stack_of(const events::acquire& taken, watched_thread& thread,
                        bool wants_first_uses);
  std::optional<stored_stack> interpreted_stack();
  stored_stack remember_fingerprint();
  stored_stack caller_of_backward_pass();
  void forget_dead_seeds();
  [[nodiscard]] pool_id pool_that_takes(const events::acquire& taken, const watched_thread& thread,
                                        stack_traits traits) const;

  stack_store& stacks_;
  ledger& ledger_;
  bool meets_frameworks_ = false;
  std::unique_ptr<interpreter> interpreter_;
  std::vector<std::uint64_t> fingerprint_;
  std::unordered_map<std::vector<std::uint64_t>, stored_stack, words_hash> by_fingerprint_;
  std::array<pool_id, known_pools.size() + 1> seen_pools_{};  // by `stack_traits::pool`
  std::optional<stored_stack> backward_mark_;
  std::vector<seed> seeds_;
};

}  // namespace vramledger
