#include "script/devices/gpu_choice.hpp"

#include <gtest/gtest.h>

#include "common/base/job_position.hpp"
#include "common/known/function_names.hpp"
#include "common/support/error.hpp"
#include "gate/judgement.hpp"

namespace vramledger::test {
namespace {

class card_choice : public testing::Test {
 protected:
  card_choice() {
    sort_fastest_first(gpus_);
    clear();
  }
  ~card_choice() override { clear(); }

  static void clear() {
    unsetenv("CTEST_RESOURCE_GROUP_0_GPUS");
    for (const rank_variables& launcher : rank_variables_by_launcher) {
      for (const char* name : {launcher.local_rank, launcher.rank, launcher.size}) unsetenv(name);
    }
  }

  [[nodiscard]] std::string chosen(const gpu_request& wish = {}) const {
    return choose_gpu(gpus_, wish).uuid;
  }

  std::vector<gpu_properties> gpus_{{.ordinal = 0,
                                     .uuid = "GPU-slow",
                                     .major = 8,
                                     .minor = 0,
                                     .memory = 80,
                                     .clock_khz = 1'410'000,
                                     .multiprocessors = 108},
                                    {.ordinal = 1,
                                     .uuid = "GPU-fast",
                                     .major = 9,
                                     .minor = 0,
                                     .memory = 80,
                                     .clock_khz = 1'980'000,
                                     .multiprocessors = 132},
                                    {.ordinal = 2,
                                     .uuid = "GPU-Big",
                                     .major = 9,
                                     .minor = 0,
                                     .memory = 141,
                                     .clock_khz = 1'980'000,
                                     .multiprocessors = 132}};
};

TEST_F(card_choice, is_fastest_first_then_by_memory) {
  EXPECT_EQ(chosen(), "GPU-Big");
  EXPECT_EQ(gpus_[1].cores(), 16'896);
  EXPECT_NEAR(gpus_[2].gflops().value(), 19'492, 1);
  EXPECT_EQ((gpu_properties{.major = 8, .minor = 8, .multiprocessors = 1}.cores()), std::nullopt);
}

TEST_F(card_choice, every_launchers_local_rank_goes_round_robin) {
  for (const char* variable :
       {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
        "MVP_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"}) {
    setenv("SLURM_LOCALID", "0", 1);  // inherited from the job around it
    setenv(variable, "4", 1);
    EXPECT_EQ(chosen(), "GPU-fast") << variable;
    EXPECT_EQ(chosen({.among = {"0", "GPU-Big"}}), "GPU-slow") << variable;
    clear();
  }
}

TEST_F(card_choice, ctest_comes_before_the_rank_and_an_ordinal_before_both) {
  setenv("LOCAL_RANK", "1", 1);
  for (const char* group : {"id:0,slots:1", "id:gpu_0,slots:3", "id:gpu_slow,slots:9"}) {
    setenv("CTEST_RESOURCE_GROUP_0_GPUS", group, 1);
    EXPECT_EQ(chosen(), "GPU-slow") << group;
  }
  EXPECT_EQ(chosen({.ordinal = 2}), "GPU-Big");
  EXPECT_EQ(ctest_id_of(gpus_[0]), "gpu_big");
}

TEST_F(card_choice, a_card_that_is_not_there_is_bad_input) {
  EXPECT_THROW(static_cast<void>(chosen({.ordinal = 3})), input_error);
  EXPECT_THROW(static_cast<void>(chosen({.among = {"0", "7"}})), input_error);
}

TEST_F(card_choice, a_batch_script_is_no_rank_but_its_tasks_are) {
  setenv("SLURM_PROCID", "3", 1);
  EXPECT_FALSE(position_in_job());
  setenv("SLURM_STEP_NUM_TASKS", "8", 1);
  EXPECT_EQ(position_in_job().value().rank, 3);
}

TEST(names, a_profile_comes_from_the_card) {
  EXPECT_EQ(profile_of_card("NVIDIA H100 80GB HBM3"), "h100-80gb-hbm3");
  EXPECT_EQ(profile_of_card("Tesla V100-SXM2 (../x)"), "tesla-v100-sxm2-x");
}

TEST(names, a_function_loses_its_types) {
  EXPECT_EQ(short_function_name("std::vector<int> ns::f<std::pair<int, int> >(float*) const"),
            "ns::f");
  EXPECT_EQ(short_function_name("(anonymous namespace)::grid::operator()(int)"),
            "grid::operator()");
  EXPECT_EQ(short_function_name("solve(int) [clone .cold]"), "solve");
}

}  // namespace
}  // namespace vramledger::test
