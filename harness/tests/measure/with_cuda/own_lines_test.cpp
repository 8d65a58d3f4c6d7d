// The line at fault in small programs that are built here, with libraries and pools of their own.
#include <fmt/core.h>

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class own_lines : public sandbox {
 protected:
  own_lines() {
    use_stand_in();
    variables_["LD_LIBRARY_PATH"] +=
        ":.:" + std::filesystem::path(VRAMLEDGER_LIBRARY_FILE).parent_path().string();
    variables_["CC"] = "gcc -g -w";
    variables_["LIBS"] = VRAMLEDGER_STAND_IN_FOLDER "/libcuda.so.1 -Wl,--allow-shlib-undefined";
    write("main.c", R"(int main() {
  void* c;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&c, 0) || cuCtxSetCurrent(c)) return 9;
  step();
  return 0;
})");
  }

  void SetUp() override {
    if (VRAMLEDGER_SANITIZED) GTEST_SKIP() << "a plain program cannot load a sanitized watcher";
  }

  std::string watch(int code, const std::string& flags = "") const {
    return expect_exit(code, "vramledger exec --name it --json result.json " + flags + " -- ./app");
  }

  // `step` allocates only with MORE set. Gives the place that is blamed for that.
  std::string blamed_place() const {
    expect_exit(0, "rm -rf baselines");
    watch(0, "--update");
    std::string report =
        expect_exit(1, "MORE=1 vramledger exec --name it --json result.json -- ./app");
    const json source = result()["findings"][0]["suspects"][0]["source"];
    if (!source.contains("file")) return report;
    return fmt::format("{}:{}", std::filesystem::path(source["file"]).filename().string(),
                       source["line"].dump());
  }

  static constexpr const char* step = R"(char* getenv(const char*); void* block;
int step() {
  if (!getenv("MORE")) return 0;
  return cuMemAlloc_v2(&block, 4L << 20);
})";
};

TEST_F(own_lines, a_library_or_folder_whose_name_begins_like_a_runtimes_is_the_users) {
  write("AMReX_flame/disk.c", step);
  expect_exit(0, "$CC -shared -fPIC AMReX_flame/disk.c -o built.so && $CC -c main.c");
  for (const std::string name :
       {"accretion", "ompute", "mpirical", "torchlight", "rmmesh", "pythonic"}) {
    expect_exit(0, fmt::format("cp built.so lib{0}.so && $CC main.o -o app -L. -l{0} $LIBS", name));
    EXPECT_EQ(blamed_place(), "disk.c:4") << name;
  }
}

TEST_F(own_lines, a_library_that_only_made_a_tail_call_has_its_line_and_its_functions_suppression) {
  write("disk.c", step);
  expect_exit(
      0, "$CC -O2 -shared -fPIC disk.c -o libdisk.so && $CC -O2 main.c -o app -L. -ldisk $LIBS");
  EXPECT_EQ(blamed_place(), "disk.c:4");
  variables_["MORE"] = "1";
  EXPECT_THAT(watch(0, "--update --suppress function:step"),
              HasSubstr("suppressed: allocated up to 4 MiB"));
  EXPECT_THAT(watch(0, "--update --baselines others --suppress function:other"),
              Not(HasSubstr("suppressed")));
}

TEST_F(own_lines, libdw_is_loaded_into_a_program_only_to_suppress_a_function) {
  write(
      "step.c",
      R"(void* block; int step() { cuMemAlloc_v2(&block, 4096L); system("grep -c libdw /proc/$PPID/maps | sed s/^[1-9].*/some/"); })");
  expect_exit(0, "$CC main.c step.c -o app $LIBS");
  EXPECT_THAT(watch(0, "--update"), testing::StartsWith("0\n"));
  EXPECT_THAT(watch(0, "--update --suppress library:libother"), testing::StartsWith("0\n"));
  EXPECT_THAT(watch(0, "--update --suppress function:other"), testing::StartsWith("some\n"));

  write("broken/libdw.so.1", "");
  EXPECT_THAT(expect_exit(3,
                          "vramledger exec --name it --suppress function:other -- sh -c "
                          "'LD_LIBRARY_PATH=broken:$LD_LIBRARY_PATH ./app'"),
              HasSubstr("Install elfutils' libdw"));
}

TEST_F(own_lines, a_function_is_suppressed_on_a_thread_with_a_small_stack) {
  write("step.c", R"(#include <pthread.h>
void* work(void* context) { void* block; cuCtxSetCurrent(context); cuMemAlloc_v2(&block, 4L << 20); }
void step() {
  void* context; pthread_t thread; pthread_attr_t small;
  cuDevicePrimaryCtxRetain(&context, 0);
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 48 << 10);
  pthread_attr_setguardsize(&small, 1 << 20);
  if (pthread_create(&thread, &small, work, context) == 0) pthread_join(thread, 0);
})");
  write("main.c", "int main() { cuInit(0); step(); return 0; }");
  expect_exit(0, "$CC main.c step.c -o app $LIBS -pthread");
  EXPECT_THAT(watch(0, "--update --suppress function:work"),
              HasSubstr("suppressed: allocated up to 4 MiB"));
}

TEST_F(own_lines, a_program_that_is_built_again_while_it_runs_gets_no_line_of_the_new_one) {
  write("step.c", step);
  write("next.c", std::string("\n\n\n") + step);
  expect_exit(0, "$CC main.c step.c -o app $LIBS && $CC main.c next.c -o next $LIBS");
  watch(0, "--update");
  EXPECT_THAT(
      expect_exit(
          1,
          "MORE=1 vramledger exec --name it --ignore-argument '*' -- sh -c './app && mv next app'"),
      AllOf(HasSubstr("app was changed or removed while the program ran"),
            Not(HasSubstr("next.c"))));
}

TEST_F(own_lines, calls_that_clang_has_merged_have_their_function_and_no_line) {
  write("step.c", R"(char* getenv(const char*); void* block; volatile int done;
void step() {
  if (!getenv("MORE")) return;
  if (done) { puts("a"); cuMemAlloc_v2(&block, 4L << 20); }
  else { putchar(10); cuMemAlloc_v2(&block, 4L << 20); }
  done = 1;
})");
  expect_exit(0, "clang -g -w -O2 main.c step.c -o app $LIBS");
  watch(0, "--update");
  variables_["MORE"] = "1";
  EXPECT_THAT(watch(1), AllOf(HasSubstr("step (app)"), HasSubstr("the optimiser merged"),
                              Not(HasSubstr("step.c:"))));
}

TEST_F(own_lines, a_reported_block_is_that_of_the_line_that_asked_the_pool) {
  write("step.c", R"(char* getenv(const char*); static char* slab;
static char* next_slot(long bytes) {
  vramledger_pool_alloc(slab, bytes);
  return slab;
}
static void pool_fill(char** slot) { vramledger_pool_alloc(*slot = slab, 1L << 20); }
void step() {
  cuMemAlloc_v2(&slab, 8L << 20);
  vramledger_pool_alloc(slab + (4 << 20), 512L);
  if (!getenv("MORE")) return;
  char* slot;
  if (WAY == 0) slot = next_slot(1L << 20);
  if (WAY == 1) pool_fill(&slot);
  if (WAY == 2) vramledger_pool_alloc(slab, 1L << 20);
})");
  for (int way = 0; way < 3; ++way) {
    for (const char* level : {"-O0", "-O2"}) {
      expect_exit(0, fmt::format("$CC {} -DWAY={} main.c step.c -o app $LIBS {}", level, way,
                                 VRAMLEDGER_LIBRARY_FILE));
      EXPECT_EQ(blamed_place(), fmt::format("step.c:{}", 12 + way)) << level;
    }
  }
}

}  // namespace
}  // namespace vramledger::test
