// What a program is gated on: each thing that can cost memory, beside one that only varies.
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class policy : public replayed {
 protected:
  static std::string take(std::uint64_t address, std::int64_t bytes) {
    return fmt::format("cuMemAlloc_v2 0 0xc {} {}\n", address, bytes);
  }
  static std::string give_back(std::uint64_t address) {
    return fmt::format("cuMemFree_v2 0 0xc {}\n", address);
  }
  static std::string temporary(std::int64_t bytes) {
    return take(1 << 30, bytes) + "launch solve\n" + give_back(1 << 30);
  }
  static std::string in_range(const std::string& push, const std::string& calls) {
    return push + "\n" + calls + "pop\n";
  }

  // Its peak hides all that the tests do later.
  const std::string setup_ = take(1 << 30, 512 * mib) + give_back(1 << 30);
};

TEST_F(policy, a_peak_may_vary_by_the_allowance_and_a_small_rise_mentions_runs) {
  for (const auto& [size, allowed] :
       {std::pair(64 * mib, 256 * kib), {mib, 10 * kib}, {64 * kib, 4 * kib}}) {
    play(setup_ + repeated(temporary(size), 40), 0, "--update");
    play(setup_ + repeated(temporary(size + allowed), 40), 0);
    EXPECT_THAT(play(setup_ + repeated(temporary(size + allowed + 1), 40), 1),
                AllOf(HasSubstr("in the steps"), HasSubstr("--runs")));
    EXPECT_THAT(play(setup_ + repeated(temporary(2 * size), 40), 1), Not(HasSubstr("--runs")));
    play(setup_ + repeated(temporary(size + 1), 40), 1, "--tolerance allocated=0");
  }
}

TEST_F(policy, what_stays_between_marked_steps_is_gated_under_any_peak) {
  const auto with_array = [&](std::int64_t bytes) {
    return setup_ + take(4096, bytes) + steps_of(temporary(mib)) + give_back(4096);
  };
  play(with_array(mib), 0, "--step step --update");
  play(with_array(mib + 2 * kib), 0, "--step step");
  EXPECT_THAT(
      play(with_array(mib + 4 * kib), 1, "--step step"),
      AllOf(HasSubstr("steady  allocated stays at 1 MiB between steps (baseline 1 MiB, +4 KiB)"),
            Not(HasSubstr("--runs"))));
}

TEST_F(policy, objects_are_gated_by_growth_alone_unless_a_tolerance_asks_for_more) {
  const std::string loop = repeated("launch solve\n", 40);
  const std::string more =
      "cuEventCreate 0 0xc 0x1\ncuStreamCreate 0 0xc 0x2\nmodule_loaded 0xc 7\n";
  play(loop, 0, "--update");
  play(more + loop, 0, "--strict");
  play(more + loop, 1, "--tolerance events=0");
  play("context_created 0xd 0\n" + loop, 1);
  EXPECT_FALSE(finding_of(result(), "peak", "contexts").is_null());
  for (const std::string call : {"cuEventCreate 0 0xc ", "module_loaded 0xc "}) {
    std::string leaking;
    for (int step = 1; step <= 40; ++step)
      leaking += "launch solve\n" + call + std::to_string(step) + "\n";
    play(leaking, 1);
    EXPECT_EQ(finding_of(result(), "growth")["value"], 1) << call;
  }
}

TEST_F(policy, a_librarys_range_has_no_peak_of_its_own_but_counts_in_the_totals) {
  const auto with_sizes = [&](std::int64_t of_library, std::int64_t own) {
    return setup_ + in_range("push cub::DeviceScan", temporary(of_library)) + "push-in TSL op\n" +
           temporary(of_library) + "pop-in TSL\n" + in_range("push mine", temporary(own));
  };
  play(with_sizes(mib, mib), 0, "--update");
  play(with_sizes(8 * mib, mib), 0);
  EXPECT_EQ(range_of(result(), "op")["peak"], 8 * mib);
  play(with_sizes(mib, 8 * mib), 1);
  play(with_sizes(600 * mib, mib), 1);
}

TEST_F(policy, a_free_that_lags_leaves_nothing_but_a_forgotten_one_does) {
  const auto freeing_up_to = [&](int last) {
    std::string calls = setup_;
    for (int step = 1; step <= 42; ++step) {
      if (step <= 40) calls += take(step * kib, 200) + "launch solve\n";
      if (step > 2 && step - 2 <= last) calls += give_back((step - 2) * kib);
    }
    return calls;
  };
  play(freeing_up_to(40), 0, "--update");
  play(freeing_up_to(38), 0);
  play(freeing_up_to(38), 1, "--tolerance 0");
  play(freeing_up_to(40) + in_range("push output", take(mib, 8)), 1);
  EXPECT_EQ(finding_of(result(), "left")["range"], "output");
}

TEST_F(policy, nothing_is_left_in_a_python_process) {
  write("run.py", R"(import ctypes as c, os
cuda, handle = c.CDLL("libcuda.so.1"), c.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(c.byref(handle), 0), cuda.cuCtxSetCurrent(handle)
cuda.cuMemAlloc_v2(c.byref(handle), c.c_size_t(4096))
"KEEP" in os.environ or cuda.cuMemFree_v2(handle)
)");
  if (shell("python3 run.py").code != 0) GTEST_SKIP() << "no Python can load the stand-in";
  const std::string watch = "vramledger exec --name it --json result.json ";
  expect_exit(0, watch + "--update -- python3 run.py");
  expect_exit(0, "KEEP=1 " + watch + "-- python3 run.py");
  EXPECT_EQ(result()["gauges"]["allocated"]["left"], 4096);
  expect_exit(1, "KEEP=1 " + watch + "--tolerance 0 -- python3 run.py");
}

TEST_F(policy, a_program_that_only_links_python_is_gated_on_what_it_leaves) {
  variables_["PYTHON"] = shell("ls /usr/lib/*/libpython3*.so.1.0 | head -1 | tr -d '\\n'").out;
  if (variables_["PYTHON"].empty()) GTEST_SKIP() << "there is no libpython";
  const std::string watch = "vramledger exec --name it --env LD_PRELOAD=$PYTHON ";
  const std::string start = "context_created 0xc 0\n" + take(4096, mib);
  write("trace", start + give_back(4096));
  expect_exit(0, watch + "--update -- replay trace");
  write("trace", start);
  expect_exit(1, watch + "-- replay trace");
}

TEST_F(policy, what_loads_with_the_context_counts) {
  const auto with_library = [&](int size_mib, int code, const std::string& flags = "") {
    write("trace", fmt::format("hold 0 {}\ncontext_created 0xc 0\ncuDevicePrimaryCtxRetain 0 0xc\n",
                               size_mib * mib));
    return expect_exit(code, "vramledger exec --name it " + flags + " -- replay trace");
  };
  with_library(2, 0, "--update");
  with_library(4, 0);
  EXPECT_THAT(with_library(300, 1),
              HasSubstr("the context takes 800 MiB (baseline 502 MiB, +298 MiB)"));
  with_library(300, 0, "--tolerance measured=off");
}

TEST_F(policy, blocks_of_a_thread_with_no_range_count_in_the_totals_alone) {
  expect_exit(3, "vramledger exec --name it --step TIMESTEP --json result.json -- solver threads");
  EXPECT_GE(result()["gauges"]["allocated"]["peak"], (8 << 20) + 512);
  EXPECT_EQ(range_of(result(), "TIMESTEP")["peak"], 0);
  EXPECT_THAT(result()["blocks"].dump(), HasSubstr(R"("range":"TIMESTEP")"));
}

}  // namespace
}  // namespace vramledger::test
