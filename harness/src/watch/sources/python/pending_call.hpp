#pragma once

#include <atomic>
#include <utility>

#include "watch/sources/python/cpython.hpp"

namespace vramledger {

// Has the interpreter call one of our hooks between two instructions of its main thread. However
// often it is asked for meanwhile, the call is made once.
class pending_call {
 public:
  pending_call(cpython python, const std::atomic<void*>& callable)
      : python_(std::move(python)), callable_(callable) {}

  // False if it was pending already. The interpreter must be initialized.
  bool ask() {
    if (is_pending_.exchange(true)) return false;
    if (python_.add_pending_call(run, this) != 0) is_pending_ = false;
    return true;
  }

  [[nodiscard]] const cpython& python() const { return python_; }

 private:
  // An interrupt that falls into the call goes on to the program.
  static int run(void* pending) {
    auto& self = *static_cast<pending_call*>(pending);
    self.is_pending_ = false;
    void* result = self.python_.call(self.callable_, nullptr);
    if (result == nullptr) return -1;
    self.python_.decref(result);
    return 0;
  }

  cpython python_;
  const std::atomic<void*>& callable_;
  std::atomic<bool> is_pending_{false};
};

}  // namespace vramledger
