#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "common/known/pools.hpp"
#include "ledger/ledger.hpp"
#include "watch/core/intake.hpp"
#include "watch/core/watched_thread.hpp"
#include "watch/stacks/stack_store.hpp"

namespace vramledger {

inline stack_traits set_stack(block_origin& origin, stored_stack found) {
  origin.stack = found.stack;
  origin.position.suppressed |= found.suppressed;
  origin.is_in_caching_library = found.traits.is_in_caching_library;
  return found.traits;
}

// Finds a block's call stack, from its machine frames, its interpreter's frames and, on a
// framework's worker thread, the caller's frames. The stack then tells whether the block is a
// pool's chunk, a library's cache or the program's own array.
class origin_finder {
 public:
  origin_finder(stack_store& stacks, ledger& whole_ledger);

  void adopt(std::unique_ptr<interpreter> frames);
  void adopt(std::unique_ptr<worker_threads> workers) { workers_ = std::move(workers); }
  [[nodiscard]] bool has_interpreter() const { return interpreter_ != nullptr; }
  // For the block whose stack was found last.
  [[nodiscard]] std::uint64_t running_module() const {
    return interpreter_ ? interpreter_->running_module() : 0;
  }
  // A program may link an interpreter, and never call CUDA from it.
  [[nodiscard]] bool has_read_frames() const { return !by_fingerprint_.empty(); }
  // False until there is an interpreter or a framework's pool. Machine frames are enough till then.
  [[nodiscard]] bool has_framework() const { return has_framework_; }
  // Says that we get this pool's blocks. If it is a known pool with a library of its own, what that
  // library takes from the driver then counts as the pool's memory.
  void add_seen_pool(std::string_view name, pool_id pool);

  // With `wants_first_uses`, a pool's large blocks are also unwound, to find workspaces among them.
  stack_traits find_stack(events::acquire& taken, watched_thread& thread, bool wants_first_uses);
  void find_stack(events::refusal& refused, watched_thread& thread);
  // The interpreter's frames if there are any, since they cost far less than machine frames.
  stack_id stack_here(watched_thread& thread) {
    return stack_of({.measure = gauge::pooled}, thread, /*wants_first_uses=*/false).stack;
  }
  // `find_stack` in two parts, for a block that waits in a batch. The first gives none if the block
  // needs its machine frames, which will be gone by the time it is booked.
  std::optional<stored_stack> stack_for_batch(watched_thread& thread);
  stack_traits set_batched_stack(events::acquire& taken, watched_thread& thread,
                                 stored_stack stack);
  // Sets the block's role, and says whether it is a first use.
  void classify(events::acquire& taken, const watched_thread& thread, stack_traits traits) const;

 private:
  struct words_hash {
    std::size_t operator()(const std::vector<std::uint64_t>& words) const noexcept;
  };

  bool is_worker(watched_thread& thread);
  void note_if_starting_worker(const events::acquire& taken, stored_stack stack);
  stored_stack with_workers_caller(stored_stack inner, watched_thread& thread);
  std::optional<stored_stack> interpreted_stack(watched_thread& thread);
  stored_stack stack_of(const events::acquire& taken, watched_thread& thread,
                        bool wants_first_uses);
  bool may_be_scratch_at_the_peak(const events::acquire& taken);
  stored_stack remember_fingerprint();
  [[nodiscard]] pool_id pool_that_takes(const events::acquire& taken, const watched_thread& thread,
                                        stack_traits traits) const;

  stack_store& stacks_;
  const ledger& ledger_;
  std::int64_t early_searches_ = 0;  // for scratch
  worker_threads::liveness_test is_live_;
  bool has_framework_ = false;
  std::unique_ptr<interpreter> interpreter_;
  std::vector<std::uint64_t> fingerprint_;
  std::unordered_map<std::vector<std::uint64_t>, stored_stack, words_hash> by_fingerprint_;
  std::array<pool_id, known_pools.size() + 1> seen_pools_{};  // by `stack_traits::pool`
  std::unique_ptr<worker_threads> workers_;
  std::optional<stored_stack> separator_;
};

}  // namespace vramledger
