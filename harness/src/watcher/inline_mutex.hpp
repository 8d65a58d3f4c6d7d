#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

namespace vramledger {

// A futex lock whose usual path has no call and one locked instruction. With the C library's mutex,
// locking alone would be a tenth of what the watcher adds to an allocation.
//
// Unlocking has no fence, so it can miss a thread that begins to wait at that very moment. A waiter
// therefore never sleeps for long without looking again.
class inline_mutex {
 public:
  void lock() noexcept {
    if (state_.exchange(held, std::memory_order_acquire) != open) wait_for_turn();
  }

  void unlock() noexcept {
    state_.store(open, std::memory_order_release);
    if (is_awaited_.load(std::memory_order_relaxed)) wake_one();
  }

 private:
  static constexpr int open = 0;
  static constexpr int held = 1;
  static constexpr timespec longest_sleep{0, 1'000'000};

  // The flag is raised before each try, the last one too, since others may still be asleep.
  [[gnu::cold, gnu::noinline]] void wait_for_turn() noexcept {
    for (is_awaited_ = true; state_.exchange(held, std::memory_order_acquire) != open;
         is_awaited_ = true)
      syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, held, &longest_sleep);
  }

  [[gnu::cold, gnu::noinline]] void wake_one() noexcept {
    is_awaited_ = false;
    syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1, nullptr);
  }

  std::atomic<int> state_{open};
  std::atomic<bool> is_awaited_{false};
};

}  // namespace vramledger
