#pragma once

#include <atomic>
#include <filesystem>

#include "common/base/posix.hpp"

// Tells all of a server's processes that its load has begun. It is one byte in a file that each of
// them maps, so that they can look at it at every call.

namespace vramledger {

class load_flag {
 public:
  // Opens the flag in the folder of the ledger files, and makes it if need be. Throws
  // std::system_error.
  explicit load_flag(const std::filesystem::path& folder);

  void raise() { raised_->store(true); }
  [[nodiscard]] bool is_raised() const { return raised_->load(std::memory_order_relaxed); }

 private:
  mapped<std::atomic<bool>> raised_;
};

}  // namespace vramledger
