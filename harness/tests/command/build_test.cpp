#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using shared_layout = sandbox;

TEST_F(shared_layout, has_another_signature_when_the_watchers_api_gains_a_function) {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(signed NONE)\ninclude(layers.cmake)\n"
        "vramledger_sign_headers(contract)\n");
  expect_exit(0,
              "mkdir -p harness/src && cp -r $SOURCE/harness/src/contract harness/src && cp "
              "$SOURCE/harness/cmake/layers.cmake .");
  const auto signature = [&] {
    expect_exit(0, "cmake -S . -B out");
    return read("out/generated/shared_layout.hpp");
  };
  const std::string before = signature();
  EXPECT_EQ(signature(), before);

  const std::string api = "harness/src/contract/watch_api.hpp";
  write(api, replaced(read(api), "void (*pop_range)();", "void (*pop_range)(); void (*added)();"));
  EXPECT_NE(signature(), before);
}

}  // namespace
}  // namespace vramledger::test
