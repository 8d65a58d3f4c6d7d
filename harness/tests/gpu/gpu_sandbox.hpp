#pragma once

#include "cli/ctest_resources.hpp"
#include "cli/gpu_reservation.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {

// Skips where there is no GPU, unless the build is for a GPU runner.
class on_gpu : public sandbox {
 protected:
  void SetUp() override {
    use_real_gpu();
    reservation_.emplace(
        gpu_needs{.cards_file = VRAMLEDGER_CARDS_FILE, .slots = 6 * gib / ctest_slot_bytes});
    const outcome listed = shell("vramledger devices");
    if (!listed.out.starts_with("no GPU")) return;
    if (VRAMLEDGER_GPU_REQUIRED) FAIL() << listed.out;
    GTEST_SKIP() << listed.out;
  }

  [[nodiscard]] bool succeeds(const std::string& line) const { return shell(line).code == 0; }

 private:
  std::optional<gpu_reservation> reservation_;
};

}  // namespace vramledger::test
