#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

namespace vramledger {

// A futex lock whose usual path has no call, and one locked instruction where the C library's mutex
// has two. The second would be nearly a tenth of what the watcher adds to an allocation.
class inline_mutex {
 public:
  void lock() noexcept {
    if (!try_lock()) wait_for_turn();
  }

  // With no fence between the two lines, this can miss a thread that starts to wait at that very
  // moment. The next unlock wakes that thread, or else `longest_sleep` does.
  void unlock() noexcept {
    is_held_.store(false, std::memory_order_release);
    if (is_awaited_.load(std::memory_order_relaxed) != 0) wake_one();
  }

 private:
  static constexpr timespec longest_sleep{.tv_sec = 0, .tv_nsec = 10'000'000};

  bool try_lock() noexcept { return !is_held_.exchange(true); }

  // The winner leaves the flag up, since others may still be asleep.
  [[gnu::noinline]] void wait_for_turn() noexcept {
    for (is_awaited_ = 1; !try_lock(); is_awaited_ = 1)
      syscall(SYS_futex, &is_awaited_, FUTEX_WAIT_PRIVATE, 1, &longest_sleep);
  }

  [[gnu::noinline]] void wake_one() noexcept {
    is_awaited_ = 0;
    syscall(SYS_futex, &is_awaited_, FUTEX_WAKE_PRIVATE, 1);
  }

  std::atomic<bool> is_held_{false};
  std::atomic<int> is_awaited_{0};  // threads sleep only while this is 1
};

}  // namespace vramledger
