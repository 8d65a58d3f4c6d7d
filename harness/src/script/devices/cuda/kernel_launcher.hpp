#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "script/devices/cuda/driver.hpp"
#include "script/devices/cuda/kernel_math.hpp"

namespace vramledger {

// Launches the kernels in the current context and checks what they wrote.
class kernel_launcher {
 public:
  kernel_launcher();

  // Returns at once, and does not verify the result.
  void launch(kernel_kind kernel, std::span<const buffer> arrays);
  bool run_and_verify(kernel_kind kernel, std::span<const buffer> arrays);
  // Runs a kernel with a stack frame of this size. Each size has its own module, because loading a
  // kernel reserves its stack, and other scripts must not pay for that.
  bool run_with_stack(std::int64_t frame_bytes);

 private:
  using word = kernel_math::word;
  struct unloader {
    void operator()(CUmodule module) const noexcept;
  };
  using module_handle = std::unique_ptr<CUmod_st, unloader>;

  static module_handle load(const void* image);
  void launch_named(const char* name, std::span<const buffer> arrays, std::uint64_t most_blocks);
  bool verify_reduce(std::span<const buffer> arrays);

  module_handle module_;
  CUdeviceptr sums_ = 0;
  std::map<std::int64_t, module_handle> stack_modules_;
  word seed_ = 0;
};

}  // namespace vramledger
