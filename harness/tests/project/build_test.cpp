#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using shared_layout = sandbox;

TEST_F(shared_layout, has_another_signature_when_the_watchers_api_gains_a_function) {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(signed NONE)\ninclude(layers.cmake)\n"
        "vramledger_sign_headers(common/contract)\n");
  expect_exit(0,
              "mkdir -p harness/src && cp -r $SOURCE/harness/src/common harness/src && cp "
              "$SOURCE/harness/cmake/layers.cmake .");
  const auto signature = [&] {
    expect_exit(0, "cmake -S . -B out");
    return read("out/generated/shared_layout.hpp");
  };
  const std::string before = signature();
  EXPECT_EQ(signature(), before);

  const std::string api = "harness/src/common/contract/watch_api.hpp";
  write(api, replaced(read(api), "void (*pop_range)();", "void (*pop_range)(); void (*added)();"));
  EXPECT_NE(signature(), before);
}

using cmake_functions = sandbox;

TEST_F(cmake_functions, give_a_tests_keys_to_exec_and_leave_its_command_alone) {
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(keys NONE)
enable_testing()
add_executable(vramledger::cli IMPORTED)
set_target_properties(vramledger::cli PROPERTIES IMPORTED_LOCATION /bin/echo)
include($ENV{SOURCE}/harness/cmake/vramledger-functions.cmake)
vramledger_add_test(NAME a STEP_KERNEL "calc*" INPUT_FILES a.in b.in OPAQUE_POOL RMM COMMAND solver INPUT)
vramledger_add_test(NAME b NO_STEP WRAPPER_FUNCTIONS take COMMAND solver))");
  expect_exit(0, "cmake -S . -B out");
  EXPECT_THAT(read("out/CTestTestfile.cmake"),
              testing::AllOf(HasSubstr(R"("--step-kernel=calc*" "--input=a.in" "--input=b.in" )"
                                       R"("--opaque-pool=RMM" "--" "solver" "INPUT")"),
                             HasSubstr(R"("--wrapper=take" "--no-step" "--" "solver")")));
}

}  // namespace
}  // namespace vramledger::test
