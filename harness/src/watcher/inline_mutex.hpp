#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace vramledger {

// A futex lock whose usual path has no call. With the C library's mutex, locking alone would be a
// tenth of what the watcher adds to an allocation.
class inline_mutex {
 public:
  void lock() noexcept {
    int expected = open;
    if (state_.compare_exchange_strong(expected, held, std::memory_order_acquire)) return;
    wait_for_turn();
  }

  void unlock() noexcept {
    if (state_.exchange(open, std::memory_order_release) == awaited) wake_one();
  }

 private:
  static constexpr int open = 0;
  static constexpr int held = 1;
  static constexpr int awaited = 2;

  [[gnu::noinline]] void wait_for_turn() noexcept {
    while (state_.exchange(awaited, std::memory_order_acquire) != open)
      futex(FUTEX_WAIT_PRIVATE, awaited);
  }
  [[gnu::noinline]] void wake_one() noexcept { futex(FUTEX_WAKE_PRIVATE, 1); }
  void futex(int operation, int value) noexcept {
    syscall(SYS_futex, &state_, operation, value, nullptr);
  }

  std::atomic<int> state_{open};
};

}  // namespace vramledger
