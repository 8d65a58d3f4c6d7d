// The pools of `pool_classes`, in programs/native_pools.cpp.
#include <fmt/core.h>

#include "common/known/pool_classes.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

// The classes' own names, in the order of their rows.
constexpr std::array<const char*, pool_classes.size()> toy_classes{
    "CArena",
    "QuickPool",
    "DynamicPoolList",
    "FixedPool",
    "pool_memory_resource",
    "pool_memory_resource_impl",
    "fixed_size_memory_resource_impl",
    "arena_memory_resource_impl",
    "ggml_cuda_pool_vmm",
    "ggml_cuda_pool_leg",
    "CachingDeviceAllocator"};
static_assert(toy_classes.back() != nullptr, "give the new pool a stand-in");

// $FLAGS, $APP, $POOLS and $DRIVER are what it takes to build the program again.
class native_pool : public sandbox {
 protected:
  native_pool() {
    use_stand_in();
    const std::string tests = source_folder / "harness/tests";
    variables_["APP"] = tests + "/programs/native_pools.cpp";
    variables_["POOLS"] = tests + "/stand_in/native_pools.cpp";
    variables_["FLAGS"] = "-std=c++20 -w -pthread -I" + tests + " " VRAMLEDGER_TOOLKIT_FLAGS;
    variables_["DRIVER"] = VRAMLEDGER_STAND_IN_FOLDER "/libcuda.so.1";
    variables_["LD_LIBRARY_PATH"] = ".:" + variables_["LD_LIBRARY_PATH"];
  }

  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "pools are hooked only on x86-64";
#endif
  }

  std::string watch(int code, const std::string& before, const std::string& flags = "") {
    return printed_ = expect_exit(
               code,
               fmt::format("{} vramledger exec --name it --timeout 60 --json result.json {} -- {}",
                           before, flags, program_));
  }

  // The pool's own count of its peak, as the latest run printed it.
  void expect_the_pools_own_peak() const {
    EXPECT_EQ(result()["gauges"]["pooled"]["peak"],
              std::stol(printed_.substr(printed_.find("peak=") + 5)))
        << printed_;
    EXPECT_THAT(printed_, Not(HasSubstr("blind")));
  }

  void expect_blame(const std::string& check, const std::string& mark) const {
    const std::string source = contents_of(variables_.at("APP"));
    const std::string before = source.substr(0, source.find("// " + mark + "\n"));
    EXPECT_EQ(finding_of(result(), check, "pooled")["suspects"][0]["source"]["line"],
              1 + std::ranges::count(before, '\n'))
        << printed_;
  }

  void expect_to_be_seen(const std::string& before = "") {
    watch(0, "rm -rf baselines; " + before, "--update");
    watch(0, before, "--strict");
    expect_the_pools_own_peak();
    watch(1, before + " EDITS=leak");
    EXPECT_THAT(printed_, HasSubstr("pooled grows 4 KiB a step"));
    expect_blame("growth", "leak");
    watch(1, before + " EDITS=resident");
    expect_blame("peak", "resident");
  }

  void expect_blind(const std::string& before, const std::string& reason) {
    watch(3, before);
    EXPECT_THAT(printed_, AllOf(HasSubstr("peak="), HasSubstr("blind inside"), HasSubstr(reason)));
    EXPECT_THAT(result()["blind_pools"][0].value("reason", ""), HasSubstr(reason));
    EXPECT_TRUE(result()["gauges"]["pooled"]["peak"].is_null()) << printed_;
    EXPECT_THAT(result()["findings"], testing::IsEmpty()) << printed_;
  }

  std::string program_ = "native_pools";
  std::string printed_;
};

TEST_F(native_pool, of_each_class_counts_as_its_library_does_and_names_the_line) {
  for (std::size_t row = 0; row < pool_classes.size(); ++row) {
    SCOPED_TRACE(toy_classes.at(row));
    expect_to_be_seen(fmt::format("POOL={}", toy_classes.at(row)));
    EXPECT_EQ(result()["pools"][0]["name"], pool_classes.at(row).library);
  }
}

TEST_F(native_pool, blames_its_caller_even_if_that_looks_like_a_pool) {
  watch(1, "EDITS=direct", "--update");
  expect_blame("growth", "direct");
}

TEST_F(native_pool, follows_blocks_that_are_resized_in_place) {
  watch(0, "EDITS=resize", "--update");
  expect_the_pools_own_peak();
  EXPECT_EQ(result()["gauges"]["pooled"]["left"], (4 << 20) + 112 + 16);
}

TEST_F(native_pool, whose_frees_wait_for_the_gpu_has_one_peak_however_far_that_lags) {
  watch(0, "LAG=0", "--update");
  expect_the_pools_own_peak();
  watch(0, "LAG=20", "--strict");
  EXPECT_EQ(result()["gauges"]["pooled"]["peak"], (2 << 20) + 4096) << printed_;
  watch(1, "LAG=20 EDITS=leak");
  expect_blame("growth", "leaked array");
}

TEST_F(native_pool, of_host_or_pinned_memory_is_left_out) {
  watch(0, "EDITS=host", "--update");
  expect_the_pools_own_peak();
}

TEST_F(native_pool, is_exact_with_many_threads_even_if_they_use_it_as_it_is_hooked) {
  for (int round = 0; round < 2; ++round) {
    watch(0, "rm -rf baselines; EDITS=early,threads", "--update");
    EXPECT_THAT(printed_, Not(HasSubstr("blind")));
    EXPECT_EQ(result()["gauges"]["pooled"]["left"], (3 << 20) + 112);
  }
  watch(1, "EDITS=early,threads,leak");
  expect_blame("growth", "leak");
}

TEST_F(native_pool, works_in_a_forked_child_and_counts_nothing_there) {
  watch(0, "EDITS=fork", "--update");
  expect_the_pools_own_peak();
  EXPECT_EQ(read_json("result.json")["cases"].size(), 1);
}

TEST_F(native_pool, may_throw_merge_its_chunks_and_name_a_block) {
  watch(0, "POOL=QuickPool EDITS=umpire", "--update");
  expect_the_pools_own_peak();
  const json blocks = result()["blocks"];
  const auto is_named = [](const json& group) {
    return group["name"] == "pressure" && group["peak"] == 5000;
  };
  EXPECT_TRUE(std::ranges::any_of(blocks, is_named)) << blocks;
  EXPECT_EQ(result()["gauges"]["allocated"]["gated_peak"], 12345)
      << "what is taken after a throw is no chunk";
}

TEST_F(native_pool, inside_another_counts_each_byte_once) {
  watch(0, "POOL=QuickPool EDITS=nested", "--update");
  expect_the_pools_own_peak();
  watch(1, "POOL=QuickPool EDITS=nested,leak");
  expect_blame("growth", "leak");
}

TEST_F(native_pool, that_gives_back_its_chunks_leaks_nothing_however_many_there_are) {
  watch(0, "EDITS=short_lived", "--update");
  EXPECT_THAT(printed_, Not(HasSubstr("blind")));
  EXPECT_EQ(result()["gauges"]["pooled"]["peak"], (3 << 20) + 112 + 100'000 + 7008);
  for (const std::string pool : {"POOL=CArena", "POOL=ggml_cuda_pool_vmm"}) {
    watch(0, "rm -r baselines; EDITS=drop " + pool, "--update");
    EXPECT_EQ(result()["gauges"]["pooled"]["left"], 0);
    watch(1, "EDITS=leak,drop " + pool);
    expect_blame("growth", "leak");
  }
}

TEST_F(native_pool, that_hands_out_nothing_is_not_blind) {
  for (const std::string pool :
       {"CArena", "FixedPool", "pool_memory_resource", "pool_memory_resource_impl"}) {
    watch(0, "rm -rf baselines; EDITS=unused POOL=" + pool, "--update");
    watch(0, "EDITS=unused POOL=" + pool);
  }
}

// With 1 the largest input comes first, in the call that starts CUDA, and with 59 it comes last.
TEST_F(native_pool, that_caches_whole_allocations_passes_in_any_order) {
  for (const int stored : {1, 59}) {
    watch(0, fmt::format("rm -rf baselines; POOL=CachingDeviceAllocator SEED={}", stored),
          "--update");
    for (const int seed : {1, 7, 59}) {
      watch(0, fmt::format("POOL=CachingDeviceAllocator SEED={}", seed));
      expect_the_pools_own_peak();
    }
  }
}

TEST_F(native_pool, that_the_program_also_reports_counts_each_block_once) {
  for (const std::string edit : {"hand_inside", "hand_after"}) {
    const std::string by_hand = "EDITS=no_reservation," + edit;
    watch(0, "rm -rf baselines; " + by_hand, "--update --opaque-pool AMReX");
    const json alone = result();
    watch(0, by_hand, "--strict");
    EXPECT_EQ(result()["gauges"]["pooled"]["peak"], alone["gauges"]["pooled"]["peak"]) << printed_;
    EXPECT_THAT(printed_, HasSubstr("AMReX: 3.1 MiB live"));
    watch(1, by_hand + ",leak");
    expect_blame("growth", "leak");
  }
}

TEST_F(native_pool, whose_books_do_not_balance_is_blind) {
  watch(0, "", "--update");
  expect_blind("EDITS=outside", "outside its own memory");
  expect_blind("EDITS=overrun", "outside its own memory");
  expect_blind("EDITS=twice", "handed out a block twice");
  expect_blind("EDITS=unseen", "not seen to hand out");
  expect_blind("EDITS=unseen,leak", "not seen to hand out");
  expect_blind("rm -r baselines; POOL=QuickPool EDITS=cold_start",
               "in use before it could be hooked");
}

TEST_F(native_pool, that_is_called_opaque_is_left_alone_and_its_baseline_still_holds) {
  EXPECT_THAT(watch(0, "EDITS=twice", "--update --opaque-pool amrex"), HasSubstr("as accepted"));
  watch(0, "EDITS=twice", "--opaque-pool amrex");
  EXPECT_TRUE(result()["gauges"]["pooled"]["peak"].is_null());
  watch(0, "");
  watch(1, "EDITS=leak");
  expect_blame("growth", "leak");
}

class built_pool : public native_pool {
 protected:
  built_pool() { program_ = "./app"; }

  void SetUp() override {
    native_pool::SetUp();
    if (VRAMLEDGER_SANITIZED) GTEST_SKIP() << "a plain program cannot load a sanitized watcher";
  }
};

TEST_F(built_pool, is_seen_however_it_was_compiled_and_linked) {
  for (const std::string compiler :
       {"g++ -O0 -g1 -fno-pie -no-pie -fcf-protection", "clang++ -O3 -g1 -fuse-ld=lld"}) {
    SCOPED_TRACE(compiler);
    expect_exit(0, compiler + " $FLAGS $APP $POOLS $DRIVER -o app");
    expect_to_be_seen();
    expect_to_be_seen("POOL=pool_memory_resource_impl");
  }
}

TEST_F(built_pool, is_seen_in_a_stripped_library_and_in_one_that_is_loaded_late) {
  write("host.c", R"(#include <dlfcn.h>
int main() {
  void* context;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 9;
  if (dlclose(dlopen("./libapp.so", RTLD_NOW))) return 8;
  return ((int (*)())dlsym(dlopen("./libapp.so", RTLD_NOW), "main"))();
})");
  expect_exit(0, R"(g++ $FLAGS -O2 -fPIC -fno-gnu-unique -shared -s $POOLS $DRIVER -o libpools.so &&
    g++ $FLAGS -g1 -fPIC -fno-gnu-unique -c $APP -o app.o && g++ app.o -L. -lpools -pthread -o app &&
    g++ -shared app.o -L. -lpools -o libapp.so && gcc -w host.c $DRIVER -o host)");
  expect_to_be_seen();
  // Its first call takes the first chunk, so the hook must be there before any call of CUDA.
  program_ = "./host";
  expect_to_be_seen("POOL=QuickPool");
}

TEST_F(built_pool, is_blind_if_it_is_stripped_or_of_another_release) {
  expect_exit(0, "strip -o app $(which native_pools)");
  variables_["LD_LIBRARY_PATH"] +=
      ":" + std::filesystem::path(VRAMLEDGER_LIBRARY_FILE).parent_path().string();
  expect_blind("", "its symbols are stripped");
  EXPECT_EQ(result()["blind_pools"][0]["name"], "AMReX");

  expect_exit(
      0, "clang++ $FLAGS -DTOY_NEXT_RELEASE -O2 -gline-tables-only $APP $POOLS $DRIVER -o app");
  expect_blind("", "not those of a release that vramledger knows");
  expect_to_be_seen("POOL=QuickPool");
}

TEST_F(built_pool, is_blind_if_some_of_its_calls_are_inlined) {
  write("app.cpp", R"(#include <cstdio>
#include <cstdlib>
extern "C" int cuInit(int), cuDevicePrimaryCtxRetain(void**, int), cuCtxSetCurrent(void*), cuMemAlloc_v2(char**, long);
namespace amrex {
struct CArena {
  ALLOC void* alloc(unsigned long bytes) {
    if (!next && cuMemAlloc_v2(&next, 8 << 20)) exit(9);
    if (void* block = idle) return idle = nullptr, block;
    return (next += bytes) - bytes;
  }
  FREE void free(void* block) { idle = block; asm volatile("nop; nop; nop; nop; nop"); }
  char* next;
  void* idle;
} arena;
}
void* volatile kept;
auto volatile alloc = &amrex::CArena::alloc;
int main() {
  void* context;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 9;
  for (int step = 0; step < 60; ++step) {
    amrex::arena.free((amrex::arena.*alloc)(256));
    kept = amrex::arena.alloc(256);
  }
  std::puts("peak=");
})");
  const std::string inlined = "[[gnu::always_inline,gnu::used]]";
  const std::string called = "[[gnu::noipa]]";
  const auto build = [&](const std::string& flags, const std::string& alloc,
                         const std::string& free) {
    expect_exit(0, fmt::format("g++ -O2 -w {} -DALLOC='{}' -DFREE='{}' app.cpp $DRIVER -o app",
                               flags, alloc, free));
  };
  build("-g1", inlined, called);
  expect_blind("", "inlined");
  build("", called, inlined);
  expect_blind("", "twice");
  build("", called, "[[gnu::always_inline]]");
  expect_blind("", "inlined");
  build("", called, called);
  watch(0, "", "--update --no-step");
  EXPECT_EQ(result()["gauges"]["pooled"]["peak"], 60 * 256);
}

TEST_F(built_pool, is_seen_where_gcc_has_guessed_its_virtual_calls_and_inlined_them) {
  write("app.cpp", R"(#include <cstdlib>
extern "C" int cuInit(int), cuDevicePrimaryCtxRetain(void**, int), cuCtxSetCurrent(void*), cuMemAlloc_v2(void**, long);
struct ggml_cuda_pool {
  virtual void* alloc(size_t bytes, size_t* given) = 0;
  virtual void free(void* block, size_t bytes) = 0;
};
struct ggml_cuda_pool_leg : ggml_cuda_pool {
  void* alloc(size_t bytes, size_t*) override {
    if (!idle && cuMemAlloc_v2(&idle, bytes)) exit(9);
    void* block = idle;
    return idle = nullptr, block;
  }
  void free(void* block, size_t) override { idle = block; }
  void* idle = nullptr;
};
ggml_cuda_pool* volatile pool = new ggml_cuda_pool_leg;
[[gnu::noinline]] void step() { pool->free(pool->alloc(4096, nullptr), 4096); }
int main() {
  void* context;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 9;
  for (int turn = 0; turn < 10; ++turn) step();
})");
  expect_exit(0,
              "g++ -O3 -g -w app.cpp $DRIVER -o app && readelf --debug-dump=info app | grep -q "
              "inlined_subroutine");
  EXPECT_THAT(watch(0, "", "--update"), Not(HasSubstr("blind")));
  EXPECT_EQ(result()["gauges"]["pooled"]["peak"], 4096);
  EXPECT_EQ(result()["gauges"]["pooled"]["left"], 0);
}

// conda-forge's build has no GPU code, so one of its arenas is given the stand-in's memory.
TEST_F(built_pool, of_the_real_amrex_agrees_with_its_own_count) {
  variables_["AMREX"] = source_folder / "build-tools/amrex";
  if (!std::filesystem::exists(variables_["AMREX"] + "/lib/libamrex_3d.so"))
    GTEST_SKIP() << "ci/setup-tools installs AMReX";
  variables_["APP"] = source_folder / "harness/tests/programs/real_amrex.cpp";
  expect_exit(0,
              "g++ $FLAGS -g1 -DAMREX_SPACEDIM=3 -fopenmp -I$AMREX/include $APP $DRIVER "
              "-L$AMREX/lib -lamrex_3d -Wl,-rpath,$AMREX/lib -o app");
  expect_to_be_seen();
}

}  // namespace
}  // namespace vramledger::test
