#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "common/base/hash.hpp"
#include "common/base/limits.hpp"
#include "common/data/event.hpp"

namespace vramledger {

struct named_kernel {
  named_kernel(std::uint64_t given_handle, const char* given)
      : symbol(given != nullptr ? given : "(unnamed)"),
        identity(stable_hash(symbol)),
        handle(given_handle) {}
  [[nodiscard]] events::launch launch() const {
    return {.kernel = symbol, .identity = identity, .variant = handle};
  }

  std::string symbol;
  std::uint64_t identity;
  std::uint64_t handle;
};

// Reading a long symbol at each launch would cost more than all else, so it is kept by handle.
class kernel_names {
 public:
  // `symbol` is read only if the handle is new.
  const std::shared_ptr<const named_kernel>& of(std::uint64_t handle, const char* symbol) {
    std::shared_ptr<const named_kernel>& known = by_handle_[handle];
    if (!known) [[unlikely]] {
      known = std::make_shared<named_kernel>(handle, symbol);
      if (new_handles_++ < limits::kernels) newest_ = handle;
    }
    return known;
  }
  // The handle that `of` has just met for the first time, or 0. A program may compile kernels
  // without end, so only the first few thousand are given.
  std::uint64_t take_newest() { return std::exchange(newest_, 0); }
  // When a module is unloaded, its handles can be given to other kernels.
  void forget_handles() { by_handle_.clear(); }

 private:
  std::unordered_map<std::uint64_t, std::shared_ptr<const named_kernel>> by_handle_;
  std::uint64_t newest_ = 0;
  std::size_t new_handles_ = 0;
};

}  // namespace vramledger
