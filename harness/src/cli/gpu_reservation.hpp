#pragma once

#include <cstdint>
#include <string>

#include "common/base/posix.hpp"

// Shares the GPUs between tests that run in parallel. CTest could do that, but it has only one
// resource file, which belongs to the user's project. So each slot of a card is one byte of a lock
// file, which the kernel unlocks however a test ends.

namespace vramledger {

struct gpu_needs {
  std::string cards_file;  // written when CTest starts, and missing where there is no GPU
  std::int64_t slots = 1;  // of each card
  int cards = 1;
};

// Holds slots while it lives, and names their cards in the variables that CTest would have set.
class gpu_reservation {
 public:
  // Waits until the slots are free. Does nothing if CTest itself has given a GPU.
  explicit gpu_reservation(const gpu_needs& needs);

  // Empty unless the machine has GPUs, but too few.
  [[nodiscard]] const std::string& shortage() const { return shortage_; }

 private:
  descriptor locks_;
  std::string shortage_;
};

}  // namespace vramledger
