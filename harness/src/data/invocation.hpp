#pragma once

#include <string>
#include <vector>

namespace vramledger {

// What a program was given, in a form that is the same in every checkout.
struct invocation {
  struct input {
    std::string name;  // the last part of its path
    std::string hash;
    bool operator==(const input&) const = default;
  };

  std::string
      program;  // it may be renamed, and serves only to tell a launcher's words from its own
  std::vector<std::string> arguments;     // with each path cut to its last part
  std::vector<std::string> suppressions;  // sorted, as the inputs are
  std::vector<input> inputs;
  std::string step_range;  // if the user named one
};

}  // namespace vramledger
