// Lines and names from programs as compilers and linkers really leave them.

#include <fmt/core.h>

#include <sstream>

#include "common/base/posix.hpp"
#include "common/support/text.hpp"
#include "ledger/frames/tail_calls.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

// The program prints a line for each call of `tell`: the addresses of the frames outside that.
// Its two parts are compiled in folders of their own, as a recursive make does it.
class told_stacks : public sandbox {
 protected:
  told_stacks() {
    write("tell.c", R"(#include <execinfo.h>
#include <stdio.h>
extern char __executable_start, etext;
int tell(void) {
  char* frames[32];
  const int count = backtrace((void**)frames, 32);
  for (int i = 1; frames[i] > &__executable_start && frames[i] < &etext && i < count; ++i)
    printf("%lx ", frames[i] - 1 - &__executable_start);
  return puts("");
})");
    write("shared.hpp", R"(extern "C" int tell();
extern volatile int sink;
[[gnu::noinline]] inline int twice(int x) { return 2 * x + sink; }
[[gnu::noinline]] inline void in_both() { sink = tell(); }
)");
    write("app/src/part.cpp", R"(#include "../../shared.hpp"
volatile int sink;
int set_up(), either(int), through(int (*)());
namespace grid {
[[gnu::always_inline]] inline void take() { sink = tell(); }
template <class T> [[gnu::noinline]] void solve() {
  take();
  sink = twice(sizeof(T));
}
}
int main() {
  grid::solve<double>();
  in_both();
  sink = set_up();
  const auto lambda = [](int) __attribute__((noinline)) {
    sink = tell(); };
  lambda(sink);
  sink = either(sink);
  sink = through(tell);
}
)");
    write("solver/src/part.cpp", R"(#include "../../shared.hpp"
[[gnu::noinline]] static int last_array() {
  sink = twice(1);
  return tell();
}
int set_up() {
  in_both();
  return last_array();
}
int either(int which) {
  if (which > 0) return last_array();
  return tell();
}
int through(int (*function)()) {
  if (sink < 0) return tell();
  return function();
}
)");
    expect_exit(0, "gcc -c -fPIE tell.c");
  }

  void build(const std::string& compiler, const std::string& linker = "") const {
    expect_exit(0, fmt::format("for part in app solver; do (cd $part && {0} -fPIE -c src/part.cpp) "
                               "|| exit; done; {0} {1} -pie app/part.o solver/part.o tell.o "
                               "-o built && cp built program && ./program >stacks",
                               compiler, linker));
  }

  // Each as "function file:line < function file:line", up to `main`.
  std::vector<std::string> stacks() {
    const auto table = map_object<stack_table>();
    table_storage storage;
    table->modules.append(storage, {});
    const std::string program = path("program");
    table->modules.append(storage,
                          {table->texts.add(storage, program), 0, time_of_modification(program)});
    reader_ = {};
    std::vector<std::string> texts;
    for (const std::string& line : split(read("stacks"), '\n')) {
      std::istringstream words(line);
      std::vector<stack_frame> frames;
      for (std::uint64_t address = 0; words >> std::hex >> address;) frames.push_back({address, 1});
      if (frames.empty()) continue;
      // `tell` itself is on the stack, at some address in it.
      frames.insert(frames.begin(),
                    {reader_.symbols_of(*table, 1).functions_named("tell", 0).at(0), 1});
      const std::vector<stack_frame> whole =
          tail_call_finder(reader_, *table).with_tail_calls(frames);
      std::vector<std::string> places;
      for (const stack_frame& frame : std::span(whole).subspan(1)) {
        for (const source_frame& each : reader_.functions_at(*table, frame))
          places.push_back(text_of(each));
      }
      texts.push_back(join(places, " < "));
    }
    return texts;
  }

  // Compilers differ in whether a lambda's name has that of its function.
  [[nodiscard]] std::string text_of(const source_frame& frame) const {
    const std::string folder = std::filesystem::canonical(path()).string() + "/";
    const std::string file =
        frame.file.starts_with(folder) ? frame.file.substr(folder.size()) : "?" + frame.file;
    const bool is_lambda =
        frame.function.ends_with("lambda") || frame.function.ends_with("operator()");
    return fmt::format("{} {}:{}", is_lambda ? "lambda" : frame.function, file, frame.line);
  }

  // Where an optimised function has two ways to `tell`, neither is named.
  static std::vector<std::string> true_stacks(bool has_tail_calls) {
    const std::string set_up = "set_up solver/src/part.cpp:";
    const std::string main = "main app/src/part.cpp:";
    const std::string last_array = "last_array solver/src/part.cpp:4 < ";
    return {"grid::take app/src/part.cpp:5 < grid::solve app/src/part.cpp:7 < " + main + "12",
            "in_both shared.hpp:4 < " + main + "13",
            "in_both shared.hpp:4 < " + set_up + "7 < " + main + "14",
            last_array + set_up + "8 < " + main + "14",
            "lambda app/src/part.cpp:16 < " + main + "17",
            (has_tail_calls ? "" : last_array + "either solver/src/part.cpp:11 < ") + main + "18",
            (has_tail_calls ? "" : "through solver/src/part.cpp:16 < ") + main + "19"};
  }

  frame_reader reader_;
};

class every_build : public told_stacks,
                    public testing::WithParamInterface<std::tuple<const char*, int, int>> {};

TEST_P(every_build, has_the_true_lines_however_its_debug_information_is_kept) {
  const auto [compiler, level, dwarf] = GetParam();
  const std::string command = fmt::format("{} -O{} -gdwarf-{}", compiler, level, dwarf);
  const auto truth = ElementsAreArray(true_stacks(level >= 2));
  const std::string link =
      " && objcopy --strip-all --add-gnu-debuglink=$(ls p.debug .debug/p.debug 2>&-) built program";
  build(command);
  for (const std::string& keep :
       {std::string("cp built program"),
        std::string("objcopy --compress-debug-sections=zlib built program"),
        std::string("objcopy --compress-debug-sections=zlib-gnu built program"),
        std::string("objcopy --compress-debug-sections=zstd built program"),
        "objcopy --only-keep-debug built p.debug" + link,
        "rm p.debug && mkdir .debug && objcopy --only-keep-debug --compress-debug-sections=zstd "
        "built .debug/p.debug" +
            link}) {
    expect_exit(0, keep);
    EXPECT_THAT(stacks(), truth) << keep;
  }
  build(command + " -gsplit-dwarf");
  EXPECT_THAT(stacks(), truth) << "split";
}

INSTANTIATE_TEST_SUITE_P(lines, every_build,
                         testing::Combine(testing::Values("g++", "clang++"), testing::Range(0, 4),
                                          testing::Values(4, 5)));

TEST_F(told_stacks, have_the_true_lines_with_each_linker_and_rarer_options) {
  for (const auto& [compiler, linker] : std::vector<std::pair<std::string, std::string>>{
           {"g++ -O0 -g", "-fuse-ld=gold"},
           {"g++ -O0 -g", "-fuse-ld=lld"},
           {"g++ -O0 -gdwarf-4", "-fuse-ld=mold"},
           {"g++ -O0 -g -gdwarf64", ""},
           {"g++ -O0 -gdwarf-2", ""},
           {"g++ -O0 -g3 -fdebug-types-section -ffunction-sections", "-Wl,--gc-sections"}}) {
    build(compiler, linker);
    EXPECT_THAT(stacks(), ElementsAreArray(true_stacks(false))) << compiler << " " << linker;
  }
}

// Its rows keep their addresses from 0 on, far into those of the code that stays.
TEST_F(told_stacks, take_no_line_from_a_large_function_that_the_linker_dropped) {
  std::string unused = "void unused() {\n";
  for (int line = 0; line < 2000; ++line) unused += "  sink = 1;\n";
  write("app/src/part.cpp", read("app/src/part.cpp") + unused + "}\n");
  for (const char* compiler : {"g++ -g", "clang++ -g"}) {
    build(compiler + std::string(" -ffunction-sections"), "-Wl,--gc-sections");
    std::vector<std::string> truth = true_stacks(false);
    // GCC does not say where a lambda's head is.
    if (compiler[0] == 'g') truth[4] = "lambda ?:0 < main app/src/part.cpp:17";
    EXPECT_THAT(stacks(), ElementsAreArray(truth)) << compiler;
  }
}

TEST_F(told_stacks, have_functions_and_no_guess_where_lines_are_missing) {
  build("g++");
  EXPECT_EQ(stacks().at(1), "in_both ?:0 < main ?:0");
  build("g++ -g -ffile-prefix-map=$PWD=.");
  EXPECT_THAT(stacks().at(1), testing::EndsWith("main ?src/part.cpp:13"));

  build("g++ -g -gsplit-dwarf");
  expect_exit(0, "rm app/part.dwo");
  EXPECT_EQ(stacks().at(1), "in_both shared.hpp:4 < main app/src/part.cpp:13");
  EXPECT_EQ(reader_.obstacle_in("program"), frame_reader::obstacle::no_split_dwarf);
}

TEST_F(told_stacks, are_read_from_no_debug_file_of_another_build) {
  for (const char* linker : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    build("g++ -g", linker);
    expect_exit(0,
                "objcopy --only-keep-debug built p.debug && objcopy -g --add-gnu-debuglink=p.debug "
                "built stripped");
    EXPECT_NE(elf_file::with_debug_information(path("stripped"), "/nowhere").dwarf(), nullptr);
    build("g++ -g -O1", linker);
    expect_exit(0, "objcopy --only-keep-debug built p.debug");
    EXPECT_EQ(elf_file::with_debug_information(path("stripped"), "/nowhere").dwarf(), nullptr);
  }
}

TEST_F(told_stacks, are_read_from_a_distributions_debug_file_by_build_id) {
  build("g++ -g", "-Wl,--build-id=0x0a1b2c3d");
  expect_exit(0,
              "mkdir -p root/.build-id/0a && objcopy --only-keep-debug built "
              "root/.build-id/0a/1b2c3d.debug && strip program");
  const std::uint64_t address = std::stoull(read("stacks"), nullptr, 16);
  EXPECT_EQ(text_of(symbolizer(path("program"), path("root")).look_up(address).at(0)),
            "grid::take app/src/part.cpp:5");
  EXPECT_EQ(text_of(symbolizer(path("program")).look_up(address).at(0)), " ?:0");
}

TEST_F(told_stacks, a_file_that_is_no_program_has_no_functions) {
  build("g++ -g");
  expect_exit(0, "head -c 4096 program >cut-short && mkfifo pipe");
  for (const char* file : {"cut-short", "absent", "tell.c", "app", "pipe"})
    EXPECT_THAT(symbolizer(path(file)).look_up(0x1200),
                ElementsAre(testing::Field(&source_frame::function, "")))
        << file;
}

}  // namespace
}  // namespace vramledger::test
