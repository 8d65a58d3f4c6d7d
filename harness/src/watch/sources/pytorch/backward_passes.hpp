#pragma once

#include <memory>

#include "watch/core/intake.hpp"

namespace vramledger {

// Gives a tensor of PyTorch's backward pass the line that called backward().
std::unique_ptr<worker_threads> follow_backward_passes();

}  // namespace vramledger
