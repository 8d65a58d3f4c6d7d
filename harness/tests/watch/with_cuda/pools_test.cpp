// Pools in compiled programs. python/tests has those of Python programs.
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class pools : public sandbox {
 protected:
  pools() {
    use_stand_in();
    variables_["FRAMEWORKS"] = VRAMLEDGER_STAND_IN_FOLDER "/frameworks";
  }

  std::string watch(int code, const std::string& before, const std::string& flags,
                    const std::string& program) const {
    return expect_exit(
        code, before + " vramledger exec --name it --json result.json " + flags + " -- " + program);
  }

  [[nodiscard]] json peak_of(const char* gauge) const { return result()["gauges"][gauge]["peak"]; }
};

TEST_F(pools, libtorch_is_seen_from_cxx_however_its_allocator_was_linked) {
  const std::string heard = "peak 7340544, libc10 heard of 4194304";
  EXPECT_THAT(watch(0, "", "--update", "pools libtorch"), HasSubstr(heard));
  for (const std::string build : {"", "LD_LIBRARY_PATH=$FRAMEWORKS/sealed:$LD_LIBRARY_PATH"}) {
    EXPECT_THAT(watch(0, build, "--strict", "pools libtorch"),
                AllOf(HasSubstr(heard), HasSubstr("PyTorch: 7 MiB live and 2 MiB idle")));
    EXPECT_EQ(peak_of("pooled"), 7'340'544);
    EXPECT_THAT(
        watch(1, build + " EDITS=leak", "", "pools libtorch"),
        AllOf(HasSubstr("pooled grows 512 B a step"), HasSubstr(leaking_line_of("pools.cpp"))));
    EXPECT_EQ(peak_of("allocated"), 9 << 20);
  }
}

TEST_F(pools, a_pytorch_that_we_do_not_know_runs_unchanged_and_is_blind) {
  const std::string unknown = "LD_LIBRARY_PATH=$FRAMEWORKS/unknown:$LD_LIBRARY_PATH";
  EXPECT_THAT(
      watch(0, unknown, "--update", "pools libtorch"),
      AllOf(HasSubstr("libc10 heard of 4194304"), HasSubstr("blind inside PyTorch's pool")));
  watch(3, unknown, "", "pools libtorch");

  // A baseline that saw nothing inside still passes, and holds a leak to no growth.
  EXPECT_THAT(watch(0, "", "--strict", "pools libtorch"),
              HasSubstr("the baseline has no figures for pooled"));
  watch(1, "EDITS=leak", "", "pools libtorch");

  watch(0, "", "--update", "pools libtorch");
  EXPECT_THAT(watch(3, unknown, "", "pools libtorch"), HasSubstr("pooled has a baseline"));
}

TEST_F(pools, that_nest_count_each_byte_once_and_are_gated_without_what_is_idle) {
  watch(0, "", "--update", "pools nested");
  EXPECT_EQ(peak_of("pooled"), (3 << 20) + 4096);
  EXPECT_THAT(watch(0, "EDITS=roomy", "--markdown r.md --html r.html", "pools nested"),
              AllOf(HasSubstr("inner: 1 MiB live and 31 MiB idle"),
                    HasSubstr("outer: 34 MiB live and 94 MiB idle")));
  EXPECT_EQ(peak_of("allocated"), 128 << 20);
  EXPECT_THAT(watch(1, "EDITS=roomy", "--budget 600MiB --html r.html", "pools nested"),
              HasSubstr("over the budget"));
  EXPECT_THAT(read("r.html"), HasSubstr("outer: 34 MiB live"));
  watch(0, "", "--budget 600MiB", "pools nested");

  watch(1, "EDITS=leak", "", "pools nested");
  EXPECT_EQ(finding_of(result(), "growth", "pooled")["suspects"][0]["name"], "scratch");
  watch(1, "EDITS=plain,roomy", "", "pools nested");
  EXPECT_EQ(finding_of(result(), "steady", "allocated")["value"], 4096);
}

TEST_F(pools, drift_compares_the_estimate_with_what_is_live) {
  watch(0, "", "--counted 3MiB --update", "pools nested");
  watch(0, "EDITS=roomy", "--counted 3MiB", "pools nested");
  watch(1, "", "--counted 2MiB", "pools nested");
  EXPECT_EQ(finding_of(result(), "drift", "allocated")["value"], 1 << 20);
}

TEST_F(pools, a_result_is_stored_as_its_run_would_be) {
  watch(0, "", "--update --baselines direct", "pools nested");
  watch(3, "", "", "pools nested");
  expect_exit(0, "vramledger update --from result.json && diff -r direct baselines");
}

TEST_F(pools, totals_stay_apart_by_name_and_device) {
  watch(0, "STAND_IN_GPUS=2", "--update", "pools totals");
  const json cases = read_json("result.json")["cases"];
  EXPECT_EQ(cases[0]["gauges"]["pooled"]["peak"], 1500);
  EXPECT_EQ(cases[1]["gauges"]["pooled"]["peak"], 2000);
}

TEST_F(pools, are_named_from_fortran_too) {
  if (!exists(program_folder / "fortran_pools")) GTEST_SKIP() << "it was built without Fortran";
  watch(0, "", "--update", "fortran_pools");
  EXPECT_EQ(peak_of("pooled"), 160);
  EXPECT_EQ(result()["gauges"]["pooled"]["left"], 60);
  EXPECT_EQ(result()["pools"][0]["name"], "halo");
}

TEST_F(pools, heaps_of_nvtx_are_pools_unless_they_are_on_the_host) {
  if (!exists(program_folder / "nvtx_memory")) GTEST_SKIP() << "the toolkit lacks the extension";
  watch(0, "", "--update", "nvtx_memory tidy");
  EXPECT_THAT(watch(0, "", "", "nvtx_memory tidy"),
              HasSubstr("particles: 1 KiB live and 8 MiB idle"));
  EXPECT_EQ(peak_of("pooled"), 1024);
  watch(1, "", "", "nvtx_memory leak");
  const json growth = finding_of(result(), "growth", "pooled");
  EXPECT_EQ(growth["value"], 1024);
  EXPECT_EQ(growth["suspects"][0]["name"], "neighbours");
  EXPECT_EQ(result()["gauges"]["pooled"]["left"], 0);
}

TEST_F(pools, kokkos_gives_labels_and_regions_and_is_not_made_to_fence) {
  EXPECT_THAT(watch(0, "", "--update", "pools kokkos"), HasSubstr("fences 0, kernels 0, tuning 0"));
  watch(1, "EDITS=leak", "", "pools kokkos");
  EXPECT_EQ(finding_of(result(), "growth")["suspects"][0]["name"], "flux");
  EXPECT_EQ(finding_of(result(), "growth")["range"], "advance");
  EXPECT_THAT(watch(0, "", "--env KOKKOS_TOOLS_LIBS=", "pools kokkos"),
              HasSubstr("ranges gone: advance"));
}

TEST_F(pools, a_users_own_kokkos_tool_hears_what_it_would_without_us) {
  for (const std::string variable : {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"}) {
    EXPECT_THAT(watch(0, variable + "=$FRAMEWORKS/libkokkos_tool.so", "--update", "pools kokkos"),
                AllOf(HasSubstr("tool: number 1"), HasSubstr("tool: kernel fill"),
                      HasSubstr("tool: region advance"), HasSubstr("tool: flux in Cuda"),
                      HasSubstr("fences 1, kernels 1, tuning 0")));
    EXPECT_EQ(range_of(result(), "advance")["peak"], 8192);
  }
  EXPECT_THAT(watch(0, "KOKKOS_TOOLS_LIBS=./missing.so", "", "pools kokkos"),
              HasSubstr("the Kokkos tool cannot be loaded: ./missing.so"));
}

}  // namespace
}  // namespace vramledger::test
