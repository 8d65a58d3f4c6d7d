// The cuda device, through the stand-in driver.

#include "gate/checks/workload.hpp"
#include "script/devices/cuda/managed_blocks.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

class cuda_device : public sandbox {
 protected:
  cuda_device() {
    use_stand_in();
    expect_exit(0,
                "mkdir cases && sed 's/1000003/5003/' $SOURCE/cases/driver/kernels.json > "
                "cases/kernels.json");
  }
};

TEST_F(cuda_device, is_the_default_and_has_the_models_exact_figures) {
  expect_exit(0, "vramledger update --device model");
  EXPECT_THAT(expect_exit(0, "vramledger run --json result.json"),
              testing::StartsWith("device: cuda, NVIDIA Stand-in"));
  expect_exit(3, "vramledger run --strict");
  expect_exit(0,
              "LD_LIBRARY_PATH= vramledger update --from result.json && STAND_IN_LOG=calls "
              "vramledger run --strict");
  EXPECT_EQ(read("calls"), "profiler on\nprofiler off\n");
  EXPECT_THAT(expect_exit(0, "STAND_IN_GPUS=0 vramledger run"),
              testing::StartsWith("device: model"));
}

TEST_F(cuda_device, each_kernels_wrong_result_is_caught) {
  expect_exit(1, "STAND_IN_FAULT=wrong_result vramledger run --json result.json");
  for (const std::string kernel : {"fill", "stencil", "triad", "reduce"}) {
    EXPECT_THAT(result()["findings"].dump(),
                HasSubstr("the " + kernel + " kernel gave a wrong result"));
  }
}

TEST_F(cuda_device, measured_ignores_a_neighbour_and_finds_itself_under_another_id) {
  expect_exit(0, "vramledger update --json alone.json");
  for (const std::string fault : {"neighbour", "host_pids"}) {
    expect_exit(0, "STAND_IN_FAULT=" + fault + " vramledger run --strict --json result.json");
    EXPECT_EQ(result()["gauges"], read_json("alone.json")["cases"][0]["gauges"]) << fault;
  }
}

TEST_F(cuda_device, without_nvml_measured_is_null_and_exact_gauges_are_still_gated) {
  write("cases/kernels.json", replaced(read("cases/kernels.json"), "\"budget\": \"1 GiB\",", ""));
  expect_exit(0, "vramledger update");
  variables_["STAND_IN_FAULT"] = "no_nvml";
  EXPECT_THAT(expect_exit(3, "vramledger run --json result.json"),
              HasSubstr("measured is not gated"));
  EXPECT_EQ(result()["gauges"]["measured"]["peak"], nullptr);
  expect_exit(0, "rm -r baselines/stand-in && vramledger run");
  expect_exit(3, "vramledger run --strict");
  expect_exit(1, "sed -i s/5003/5004/ cases/kernels.json && vramledger run");
}

TEST_F(cuda_device, managed_memory_needs_leave_and_prefers_the_cases_gpu) {
  write(
      "managed.json",
      R"({"params": {"size": 4096}, "setup": [{"op": "alloc", "name": "q", "bytes": "size", "kind": "managed"},
    {"op": "prefer_gpu", "name": "q"}, {"op": "advise", "name": "q", "advice": "read_mostly"},
    {"op": "prefetch", "name": "q", "to": "host"}, {"op": "free", "name": "q"}]})");
  variables_.insert({{"STAND_IN_LOG", "calls"}, {"STAND_IN_GPUS", "3"}});
  EXPECT_THAT(
      expect_exit(0, "vramledger update managed.json && vramledger run managed.json --strict"),
      testing::AllOf(HasSubstr("(predicted)"), HasSubstr("--allow-managed")));
  expect_exit(
      1, "mkdir more && sed s/4096/8192/ managed.json > more/managed.json && vramledger run more");
  EXPECT_THAT(expect_exit(3, "vramledger run managed.json --allow-managed --set size=8GiB"),
              HasSubstr("is missing"));
  EXPECT_FALSE(exists(path("calls")));
  expect_exit(0, "vramledger update managed.json --allow-managed");
  EXPECT_EQ(read("calls"),
            "managed 4096\nadvise preferred_location gpu2 4096\nadvise accessed_by host "
            "4096\nprefetch gpu2 4096\n"
            "advise read_mostly gpu2 4096\nprefetch host 4096\n");
}

TEST_F(cuda_device, a_case_that_hangs_or_crashes_is_unknown_and_the_others_run) {
  write("cases/kernels.json",
        replaced(read("cases/kernels.json"), "\"version\": 1,", "\"timeout\": 2,"));
  write("cases/later.json", R"({"step": []})");
  expect_exit(0, "vramledger update");
  for (const auto& [fault, cause] : {std::pair{"hang", "timed out"}, {"crash", "signal 9"}}) {
    variables_["STAND_IN_FAULT"] = fault;
    EXPECT_THAT(expect_exit(3, "vramledger run"),
                testing::AllOf(HasSubstr(cause), HasSubstr("PASS  later")));
  }
}

TEST_F(cuda_device, cards_are_listed_and_chosen) {
  variables_["STAND_IN_GPUS"] = "3";
  const json listed = json::parse(shell("vramledger devices --json").out)["devices"];
  EXPECT_EQ(listed[0]["ordinal"], 2);
  EXPECT_EQ(listed[0]["cores"], 12 * 128);
  for (const auto& [how, index] : {std::pair{"vramledger run", 0},
                                   {"SLURM_LOCALID=1 vramledger run", 1},
                                   {"LOCAL_RANK=1 vramledger run --gpus 2,0", 2},
                                   {"vramledger run --device cuda:1", 1}}) {
    expect_exit(3, std::string(how) + " --json result.json");
    EXPECT_EQ(result()["device"]["uuid"], listed[index]["uuid"]) << how;
  }
  EXPECT_THAT(expect_exit(2, "vramledger run --gpus 5"), HasSubstr("there is no GPU \"5\""));
}

TEST_F(cuda_device, a_mig_instance_and_a_client_of_mps_are_measured) {
  for (const std::string variable : {"STAND_IN_MIG", "STAND_IN_MPS"}) {
    for (const char* command :
         {"=1 vramledger update --json result.json",
          "=1 vramledger exec --name it --update --json result.json -- solver"}) {
      expect_exit(0, variable + command);
      EXPECT_GT(result()["gauges"]["measured"]["peak"], 0) << variable << command;
      EXPECT_THAT(result()["device"]["uuid"].get<std::string>(),
                  testing::StartsWith(variable == "STAND_IN_MIG" ? "MIG-" : "GPU-"));
    }
  }
}

TEST_F(cuda_device, an_older_card_runs_the_stack_kernel_or_is_told_what_it_needs) {
  expect_exit(
      0, "STAND_IN_FAULT=volta vramledger update $SOURCE/cases/driver/stack.json --set frame=2048");
  EXPECT_THAT(expect_exit(3, "STAND_IN_FAULT=no_binary vramledger run"),
              HasSubstr("with CUDA 12 for a V100"));
}

TEST_F(cuda_device, managed_pages_on_the_card_count_once_and_hints_need_concurrent_access) {
  write("managed.json",
        R"({"setup": [{"op": "alloc", "name": "a", "bytes": "3 GiB", "kind": "managed"},
    {"op": "prefer_gpu", "name": "a"}, {"op": "alloc", "name": "b", "bytes": "3 GiB", "kind": "managed"},
    {"op": "free", "name": "a"}, {"op": "free", "name": "b"}]})");
  expect_exit(0, "vramledger update managed.json --allow-managed");
  expect_exit(0,
              "STAND_IN_LOG=calls STAND_IN_FAULT=no_concurrent_access vramledger run managed.json "
              "--allow-managed");
  EXPECT_EQ(read("calls"), "managed 3221225472\nmanaged 3221225472\n");
}

TEST(room_for_managed, trusts_a_fall_in_free_memory_only_for_pages_that_we_sent) {
  managed_blocks room;
  room.add(1, 100);
  room.add(2, 50);
  EXPECT_EQ(room.bytes_off_card(120), 150);  // a neighbour's
  room.note_move(1, side::device);
  EXPECT_EQ(room.bytes_off_card(120), 50);
  EXPECT_EQ(room.bytes_off_card(30), 120);
}

TEST_F(cuda_device, a_programs_toolkit_is_its_own) {
  expect_exit(3, "vramledger exec --name it --json result.json -- solver");
  EXPECT_EQ(result()["environment"]["toolkit"], "unknown");
  expect_exit(0,
              "cp -L $LD_LIBRARY_PATH/libcudart.so libcudart.so.11.8.89 && ln -s "
              "libcudart.so.11.8.89 libcudart.so.11");
  expect_exit(
      3,
      "vramledger exec --name it --json result.json --env ASAN_OPTIONS=verify_asan_link_order=0 "
      "--env LD_PRELOAD=$PWD/libcudart.so.11 -- solver");
  EXPECT_EQ(result()["environment"]["toolkit"], "11.8");
  EXPECT_EQ(software_changes({.toolkit = "13.0"}, {.toolkit = "13"}), "");
  EXPECT_EQ(software_changes({.toolkit = "13.0"}, {.toolkit = "12"}), "toolkit 13.0 -> 12");
}

}  // namespace
}  // namespace vramledger::test
