#pragma once

#include <fmt/core.h>

#include "support/model_run.hpp"

namespace vramledger::test {

// Drives the watcher's CUDA source with traces. stand_in/call_shapes.hpp has their format.
class replayed : public sandbox {
 protected:
  replayed() { use_stand_in(); }

  // Plays the calls after making context 0xc on card 0. With no baseline, a clean run exits 3.
  std::string play(const std::string& calls, int code = 3, const std::string& flags = "") const {
    write("trace", "context_created 0xc 0\ncuDevicePrimaryCtxRetain 0 0xc\n" + calls);
    return expect_exit(
        code, "vramledger exec --name it --json result.json " + flags + " -- replay trace");
  }

  [[nodiscard]] json gauge_named(const std::string& name, int card = 0) const {
    return read_json("result.json")["cases"][card]["gauges"][name];
  }

  // Each "#" in the calls becomes the step's number, from 1.
  static std::string steps_of(const std::string& calls, int steps = 40) {
    std::string trace;
    for (int step = 1; step <= steps; ++step) {
      trace += "push step\n";
      for (const char letter : calls)
        trace += letter == '#' ? std::to_string(step) : std::string(1, letter);
      trace += "pop\n";
    }
    return trace;
  }

  static constexpr const char* second_card =
      "context_created 0xd 1\ncuDevicePrimaryCtxRetain 0 0xd\n";
};

}  // namespace vramledger::test
