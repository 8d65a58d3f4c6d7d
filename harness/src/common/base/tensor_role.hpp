#pragma once

#include <cstdint>

#include "common/base/names.hpp"

namespace vramledger {

// What a block is for in a PyTorch program. python/_vramledger_hooks/roles.py has the numbers of
// the four that it finds.
enum class tensor_role : std::uint8_t {
  none,  // not known, or not PyTorch's
  parameters,
  buffers,
  gradients,
  optimizer,    // its state
  temporaries,  // of the optimizer's step
  activations,
  workspaces,
  other
};

constexpr auto names_of(tensor_role) {
  return spellings("none", "parameters", "buffers", "gradients", "optimizer", "temporaries",
                   "activations", "workspaces", "other");
}

inline constexpr std::size_t tensor_role_count = names_of(tensor_role{}).size();

}  // namespace vramledger
