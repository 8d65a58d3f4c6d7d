#include <cuda.h>

#include "gpu/gpu_sandbox.hpp"
#include "support/every_kind.hpp"

namespace vramledger::test {
namespace {

using gpu_program = on_gpu;

TEST_F(gpu_program, every_kind_of_memory_is_seen) {
  expect_exit(0, "vramledger exec --name kinds --update --json result.json -- every_kind");
  expect_every_kind(result());
  expect_exit(0, "vramledger exec --name kinds --strict -- every_kind");
}

TEST_F(gpu_program, the_rarer_kinds_are_seen) {
  expect_exit(0, "vramledger exec --name kinds --update --json result.json -- rarer_kinds");
  const auto left = [&](const char* range, const char* gauge = "allocated") {
    return range_of(result(), range, gauge)["left"];
  };
  EXPECT_EQ(left("general-node"), 3 << 20);
  EXPECT_EQ(left("capture-to-graph"), 5 << 20);
  EXPECT_EQ(left("external-event"), 7 << 20);
  EXPECT_EQ(left("external-event", "plain_graphs"), 1);
  EXPECT_EQ(left("export-closed"), 0);
  EXPECT_EQ(left("export-open"), 2 << 20);
  for (const char* gauge : {"surfaces", "mem_pools", "green_contexts"}) {
    EXPECT_EQ(range_of(result(), "objects", gauge)["peak"], 2) << gauge;
    EXPECT_EQ(left("objects", gauge), 1) << gauge;
  }
  EXPECT_EQ(result()["gauges"]["contexts"]["peak"], 1);
  if (CUDA_VERSION < 13000) return;
  EXPECT_EQ(left("child-graph"), 9 << 20);
  EXPECT_EQ(left("child-graph", "plain_graphs"), 0);
  EXPECT_EQ(left("host-pool"), 0);
  EXPECT_EQ(left("host-pool", "pinned"), 11 << 20);
}

TEST_F(gpu_program, the_ranges_of_nccl_end_so_that_suppressing_them_hides_nothing_else) {
  if (!succeeds("uses_nccl probe")) GTEST_SKIP() << "there is no NCCL";
  variables_.insert({{"NCCL_SOCKET_IFNAME", "lo"},
                     {"NCCL_IB_DISABLE", "1"},
                     {"NCCL_RAS_ENABLE", "0"},
                     {"NCCL_MAX_NCHANNELS", "2"}});
  const std::string watch = "vramledger exec --name it --step step --json result.json ";
  expect_exit(0, watch + "--update -- uses_nccl twin");
  expect_exit(1, watch + "-- uses_nccl communicator");
  EXPECT_EQ(finding_of(result(), "growth", "allocated")["range"], "step/ncclCommInitAll");
  expect_exit(0, watch + "--suppress 'range:nccl*' --update -- uses_nccl twin");
  expect_exit(1, watch + "--suppress 'range:nccl*' -- uses_nccl buffer");
  EXPECT_EQ(finding_of(result(), "growth", "allocated")["range"], "step/own");
}

TEST_F(gpu_program, the_log_finds_its_own_entry_and_its_probe_is_not_counted) {
  const std::string watch = "vramledger exec --name it --update --json result.json -- ";
  EXPECT_THAT(expect_exit(0, watch + "logs_memory"), HasSubstr("GPU state: 2 MiB mapped"));
  EXPECT_EQ(result()["gauges"]["allocated"]["peak"], 2 << 20);
  EXPECT_EQ(result()["gauges"]["measured"]["peak"], 2 << 20);
}

TEST_F(gpu_program, a_library_is_seen_named_and_can_be_suppressed) {
  if (!exists(program_folder / "uses_cublas")) GTEST_SKIP() << "the toolkit has no cuBLAS";
  const std::string watch = "vramledger exec --name blas --step step ";
  expect_exit(0, watch + "--update -- uses_cublas twin");
  EXPECT_THAT(
      expect_exit(1, watch + "-- uses_cublas leak"),
      testing::ContainsRegex("step/blas +uses_cublas.cpp:[0-9]+ .*in make_handle, via libcublas"));
  const std::string suppressed = watch + "--suppress library:libcublas --ignore-argument '*' ";
  expect_exit(0, suppressed + "--update -- uses_cublas twin");
  EXPECT_THAT(expect_exit(0, suppressed + "-- uses_cublas leak"),
              HasSubstr("suppressed: allocated"));
}

TEST_F(gpu_program, another_tool_is_reported) {
  if (!succeeds("command -v compute-sanitizer")) GTEST_SKIP() << "there is no compute-sanitizer";
  EXPECT_THAT(
      expect_exit(
          3, "compute-sanitizer --target-processes all vramledger exec --name it -- leftovers"),
      HasSubstr("another tool"));
  EXPECT_THAT(
      expect_exit(3, "vramledger exec --name it --step step -- compute-sanitizer leftovers"),
      HasSubstr("UNKNOWN"));
}

TEST_F(gpu_program, of_four_ranks_the_leaking_one_is_named) {
  if (!succeeds("command -v mpirun")) GTEST_SKIP() << "there is no mpirun";
  write("job.sh",
        "exec lost_temporary $([ $OMPI_COMM_WORLD_RANK = \"$LEAKS\" ] && echo defect || echo "
        "twin)\n");
  const std::string mpirun = "mpirun --oversubscribe -n 4 ";
  const std::string watch = "vramledger exec --name job --step step ";
  expect_exit(0, watch + "--update -- " + mpirun + "sh job.sh");
  expect_exit(0, mpirun + watch + "--strict -- sh job.sh");
  const std::string report = expect_exit(1, "LEAKS=2 " + watch + "-- " + mpirun + "sh job.sh");
  std::cout << report;
  EXPECT_THAT(report, testing::AllOf(HasSubstr("FAIL  job[rank=2]"), HasSubstr("worst is rank 2"),
                                     HasSubstr("3 passed, 1 failed")));
}

class gpu_pytorch : public on_gpu {
 protected:
  void SetUp() override {
    on_gpu::SetUp();
    if (!IsSkipped() &&
        !succeeds("python3 -c 'import importlib.util as u; exit(not u.find_spec(\"torch\"))'"))
      GTEST_SKIP() << "there is no PyTorch";
  }

  const std::string exec_ = "vramledger exec --name train --step step --json result.json ";
  const std::string train_ = "python3 $SOURCE/examples/pytorch/train.py ";
};

TEST_F(gpu_pytorch, results_are_unchanged_and_kept_activations_fail) {
  const outcome plain = shell(train_);
  const outcome watched = shell(exec_ + "--update -- " + train_);
  ASSERT_EQ(watched.code, 0) << watched.all;
  EXPECT_THAT(plain.out, HasSubstr("loss"));
  EXPECT_EQ(watched.out, plain.out);
  expect_exit(0, exec_ + "--strict -- " + train_);
  std::cout << expect_exit(1, exec_ + "-- " + train_ + "--keep-activations");
  EXPECT_EQ(finding_of(result(), "growth", "pooled")["range"], "step/forward");
}

TEST_F(gpu_pytorch, a_leak_inside_its_allocator_fails_on_pooled) {
  expect_exit(0, exec_ + "--update -- " + train_);
  std::cout << expect_exit(1, exec_ + "-- " + train_ + "--leak-mib 2");
  EXPECT_EQ(finding_of(result(), "growth", "pooled")["value"], 2 << 20);
}

// ci/build-openacc makes these where there is a gfortran that offloads.
class gpu_openacc : public on_gpu {
 protected:
  void SetUp() override {
    on_gpu::SetUp();
    if (!IsSkipped() && !succeeds("test -x \"$VRAMLEDGER_OPENACC/ocean\""))
      GTEST_SKIP() << "VRAMLEDGER_OPENACC names no folder from ci/build-openacc";
  }

  const std::string run_ =
      "env LD_LIBRARY_PATH=$VRAMLEDGER_OPENACC:$(dirname " VRAMLEDGER_LIBRARY_FILE
      "):$LD_LIBRARY_PATH $VRAMLEDGER_OPENACC/";
};

TEST_F(gpu_openacc, a_forgotten_exit_data_fails) {
  const std::string watch = "vramledger exec --name solver --step step --json result.json ";
  expect_exit(0, watch + "--update -- " + run_ + "exit_data fixed");
  expect_exit(0, watch + "--strict -- " + run_ + "exit_data fixed");
  const std::string report = expect_exit(1, watch + "-- " + run_ + "exit_data forgotten");
  std::cout << report;
  EXPECT_EQ(finding_of(result(), "growth")["range"], "step/relax");
  EXPECT_THAT(report, testing::ContainsRegex("exit_data.f90:[0-9]+ .*in relax"));
}

TEST_F(gpu_openacc, a_forgotten_array_shows_in_the_log_when_large_and_under_exec_when_small) {
  EXPECT_THAT(expect_exit(0, run_ + "ocean"),
              testing::AllOf(HasSubstr("GPU state"), Not(HasSubstr("WARNING"))));
  const std::string log = expect_exit(0, run_ + "ocean 262144");
  std::cout << log;
  EXPECT_THAT(log, HasSubstr("missing from the count"));
  expect_exit(0, "vramledger exec --name ocean --update -- " + run_ + "ocean");
  expect_exit(0, "vramledger exec --name ocean --strict -- " + run_ + "ocean");
  const std::string report =
      expect_exit(1, "vramledger exec --name ocean --json result.json -- " + run_ + "ocean 4");
  std::cout << report;
  EXPECT_THAT(report, Not(HasSubstr("WARNING")));
  EXPECT_EQ(finding_of(result(), "drift")["suspects"][0]["name"], "sponge");
}

}  // namespace
}  // namespace vramledger::test
