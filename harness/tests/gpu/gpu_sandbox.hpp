#pragma once

#include "support/sandbox.hpp"

namespace vramledger::test {

// Skips where there is no GPU, unless the build is for a GPU runner.
class on_gpu : public sandbox {
 protected:
  void SetUp() override {
    use_real_gpu();
    const outcome listed = shell("vramledger devices");
    if (!listed.out.starts_with("no GPU")) return;
    if (VRAMLEDGER_GPU_REQUIRED) FAIL() << listed.out;
    GTEST_SKIP() << listed.out;
  }

  [[nodiscard]] bool succeeds(const std::string& line) const { return shell(line).code == 0; }
};

}  // namespace vramledger::test
