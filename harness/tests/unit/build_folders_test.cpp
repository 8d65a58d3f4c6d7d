// The folder that each part of a program was compiled in.
#include "symbols/build_folders.hpp"

#include <fmt/core.h>

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

// As a recursive make does it: two folders, each with a src/part.c of its own.
class recursive_make : public sandbox {
 protected:
  void build(const std::string& options) {
    write("app/src/part.c", "int solve(int); int main(int n, char** v) { return solve(n); }\n");
    write("solver/src/part.c", "int solve(int n) { return n + 1; }\n");
    expect_exit(0,
                fmt::format("for part in app solver; do (cd $part && gcc {0} -c src/part.c); done"
                            " && gcc {0} app/part.o solver/part.o -o program",
                            options));
  }

  std::string folder_of(const std::string& function, const std::string& file = "program") {
    const std::string symbol = expect_exit(0, "nm program | grep -w " + function);
    return build_folders(path(file)).at(std::stoull(symbol, nullptr, 16) + 1);
  }

  std::string whole(const std::string& folder) { return std::filesystem::canonical(path(folder)); }
};

TEST_F(recursive_make, each_function_has_the_folder_that_it_was_compiled_in) {
  for (const char* options : {"-g", "-O2 -g3 -ffunction-sections", "-g1 -no-pie", "-gdwarf-4 -O2",
                              "-gdwarf-2", "-g -gsplit-dwarf", "-gdwarf-4 -gsplit-dwarf"}) {
    build(options);
    EXPECT_EQ(folder_of("main"), whole("app")) << options;
    EXPECT_EQ(folder_of("solve"), whole("solver")) << options;
    EXPECT_EQ(folder_of("_fini"), "") << options;
  }
}

TEST_F(recursive_make, no_folder_is_given_where_none_can_be_read) {
  for (const char* options : {"-g0", "-g -gz", "-g -gdwarf64", "-g -ffile-prefix-map=$PWD=."}) {
    build(options);
    EXPECT_EQ(folder_of("solve"), "") << options;
  }
  build("-g");
  expect_exit(0, "head -c 4096 program >cut-short");
  for (const char* file : {"cut-short", "absent", "app/src/part.c", "app"})
    EXPECT_EQ(folder_of("solve", file), "") << file;
}

}  // namespace
}  // namespace vramledger::test
