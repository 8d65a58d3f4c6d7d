#pragma once

#include "data/measured_run.hpp"

namespace vramledger {

// PyTorch hands out a free block whole if it is at most 1 MiB too large, so what the same tensors
// take depends on what came before them.
constexpr double rounding_in_pool(double bytes) {
  return bytes <= mib ? 0 : mib + bytes / 20;
}

// The matrix products that torch.compile padded in one of two runs, and not in the other.
struct padding_change {
  std::vector<std::string> names;
  double bytes = 0;
};

padding_change padding_change_between(const measurement& now, const measurement& stored);

// What the same code may add to a figure of its tensors by another history: batches of varying
// length in another order, or a compiler that tunes in one run and not in the other, or otherwise.
double allowance_for_history(const measured_run& run, const measurement& stored, gauge measure,
                             number which);

}  // namespace vramledger
