#pragma once

#include <cstdint>
#include <string>

#include "common/base/posix.hpp"

// CTest has one resource file for a whole project, and that is the project's to write. So our tests
// share the cards among themselves: each slot of a card is one byte of a lock file, which the
// system unlocks however a test ends.

namespace vramledger {

struct gpu_wants {
  std::string cards_file;  // written when CTest starts, and missing where there is no GPU
  std::int64_t slots = 1;  // of each card
  int cards = 1;
};

// Holds slots while it lives, and tells of them in the variables that CTest would have set.
class gpu_turn {
 public:
  // Waits for them. Does nothing if CTest itself has given a GPU.
  explicit gpu_turn(const gpu_wants& wants);

  // Empty unless the machine has GPUs, but too few.
  [[nodiscard]] const std::string& shortage() const { return shortage_; }

 private:
  descriptor locks_;
  std::string shortage_;
};

}  // namespace vramledger
