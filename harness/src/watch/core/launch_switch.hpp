#pragma once

#include <atomic>

#include "common/base/cancellation.hpp"

namespace vramledger {

// Turns a source's reports of launches off and on. The watcher decides, but the source is called
// only after the watcher's lock is released: CUPTI may be waiting for a thread that waits for that
// lock.
class launch_switch {
 public:
  // Returns false if it cannot switch just now. It is then called again later.
  using setter = bool (*)(bool reports) noexcept;

  void connect(setter set) { set_ = set; }
  void want(bool reports) { is_wanted_.store(reports, std::memory_order_relaxed); }

  // Any thread may call this, once it has left the watcher.
  void settle() noexcept {
    if (is_wanted_.load(std::memory_order_relaxed) != is_on_.load(std::memory_order_relaxed))
      call_source();
  }

 private:
  [[gnu::cold, gnu::noinline]] void call_source() noexcept {
    const cancellation_delay delay;
    const setter set = set_;
    if (set == nullptr || is_busy_.exchange(true)) return;
    const bool reports = is_wanted_;
    if (set(reports)) is_on_ = reports;
    is_busy_ = false;
  }

  std::atomic<bool> is_wanted_{true};
  std::atomic<bool> is_on_{true};
  std::atomic<bool> is_busy_{false};
  std::atomic<setter> set_{nullptr};
};

}  // namespace vramledger
