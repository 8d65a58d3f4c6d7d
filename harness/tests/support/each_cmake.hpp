#pragma once

#include "common/base/posix.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {

// Runs each test with the usual CMake, and with the one in the folder VRAMLEDGER_NEWER_CMAKE.
template <class Sandbox>
class with_each_cmake : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "usual") return;
    const std::string folder(environment("VRAMLEDGER_NEWER_CMAKE"));
    if (folder.empty()) GTEST_SKIP() << "there is no second CMake";
    this->variables_["PATH"] = folder + ":" + this->variables_["PATH"];
  }
};

inline const auto each_cmake = testing::Values("usual", "newer");

inline std::string name_of_cmake(const testing::TestParamInfo<std::string>& which) {
  return which.param;
}

}  // namespace vramledger::test
