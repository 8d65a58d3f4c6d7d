// Lines and names from programs as compilers and linkers really leave them.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <sstream>

#include "base/posix.hpp"
#include "measure/blind_spots.hpp"
#include "support/sandbox.hpp"
#include "symbols/symbolizer.hpp"

namespace vramledger::test {
namespace {

using testing::ElementsAre;

class debug_information : public sandbox {
 protected:
  // The program prints where it is loaded, and an address in `take`, which is inlined into `solve`.
  bool build(const std::string& options) {
    write("a.c", R"(int printf(const char*, ...); extern char __executable_start;
__attribute__((noinline)) void tell(void) { printf("%p %p", &__executable_start, __builtin_return_address(0)); }
__attribute__((always_inline)) inline void take(void) { tell(); }
void solve(void) { take(); }
int main(void) { solve(); })");
    const outcome ran = shell("gcc -fPIE -pie a.c -o program " + options + " && ./program");
    std::istringstream(ran.out) >> std::hex >> base_ >> address_;
    --address_;
    return ran.code == 0;
  }

  static std::vector<std::string> texts_of(const std::vector<source_frame>& frames) {
    std::vector<std::string> texts;
    texts.reserve(frames.size());
    for (const source_frame& each : frames)
      texts.push_back(fmt::format("{} {}:{}", each.function, base_name(each.file), each.line));
    return texts;
  }

  // Of a block that the program has made at that address.
  std::vector<std::string> notes() {
    symbolizer symbols(symbols_of::ended_process);
    const source_frame own = symbols.look_up(path("program").string(), base_, address_).front();
    const block_group group{
        .site = {.own = {own.function, own.file, own.line, "program"}, .text = "tell();"}};
    return notes_on_missing_lines({.blocks = {group}}, symbols);
  }

  std::uint64_t base_ = 0;
  std::uint64_t address_ = 0;
};

TEST_F(debug_information, gives_inlined_lines_in_every_format_by_either_reader) {
  for (const char* options :
       {"-g", "-g -gz", "-gdwarf-4", "-gdwarf-4 -gdwarf64", "-g -gdwarf64 -gno-as-loc-support",
        "-g -Wl,--compress-debug-sections=zstd"}) {
    if (!build(options)) continue;  // older linkers have no zstd
    const auto lines = ElementsAre("take a.c:3", "solve a.c:4");
    EXPECT_THAT(texts_of(symbolizer(symbols_of::ended_process)
                             .look_up(path("program").string(), base_, address_)),
                lines)
        << options;
    addr2line reader(path("program"));
    EXPECT_THAT(reader.frames_at(1), testing::IsEmpty());
    EXPECT_THAT(texts_of(reader.frames_at(address_ - base_)), lines) << options;
    EXPECT_THAT(notes(), testing::IsEmpty()) << options;
  }
}

TEST_F(debug_information, that_cannot_be_read_is_explained) {
  ASSERT_TRUE(build("-g -gsplit-dwarf"));
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("was built with -gsplit-dwarf")));
  // The assembler writes 32-bit lines for GCC's 64-bit units, which binutils 2.40 cannot read.
  ASSERT_TRUE(build("-g -gdwarf64"));
  addr2line reader(path("program"));
  if (reader.frames_at(address_ - base_).empty()) {
    EXPECT_THAT(notes(), ElementsAre(HasSubstr("add -gno-as-loc-support")));
  }
  const std::string folders(environment("PATH"));
  setenv("PATH", "/nowhere", 1);
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("Install binutils")));
  setenv("PATH", folders.c_str(), 1);
}

TEST_F(debug_information, that_is_missing_leaves_the_function_and_no_guess) {
  for (const auto& [options, function] :
       {std::pair{"", "solve"}, {"-s -Wl,--export-dynamic-symbol=tell", ""}}) {
    ASSERT_TRUE(build(options));
    const elf_file program(path("program"));
    EXPECT_EQ(symbol_table(program).at(address_ - base_), function);
  }
}

TEST_F(debug_information, is_read_by_no_child_of_ours_that_would_hold_a_pipe_open) {
  ASSERT_TRUE(build("-g"));
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  while (waitpid(-1, nullptr, 0) > 0) {
  }
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  const descriptor reading(ends[0]);
  addr2line reader(path("program"));
  close(ends[1]);
  EXPECT_EQ(reader.frames_at(address_ - base_).size(), 2U);
  char byte = 0;
  EXPECT_EQ(::read(reading.get(), &byte, 1), 0);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1);
}

}  // namespace
}  // namespace vramledger::test
