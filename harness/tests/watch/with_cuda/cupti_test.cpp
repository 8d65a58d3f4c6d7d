// Which CUPTI the watcher takes, and that the program never notices.
#include <cuda.h>

#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

// The search also finds the real CUPTI of the toolkit that built us. That of CUDA 13 refuses the
// stand-in driver, and the search goes on. That of CUDA 12 starts on any driver, and ends it.
constexpr bool search_ends_at_toolkit = CUDA_VERSION < 13000;

class choice_of_cupti : public replayed {
 protected:
  // A driver with no CUPTI beside it, where a Python environment would have its libraries.
  choice_of_cupti() {
    variables_["STAND_IN"] = VRAMLEDGER_STAND_IN_FOLDER;
    variables_["LD_LIBRARY_PATH"] = path("site-packages/framework");
    expect_exit(
        0, "mkdir -p $LD_LIBRARY_PATH && cp -P $STAND_IN/lib{cuda,nvidia-ml}.so* $LD_LIBRARY_PATH");
  }

  void expect_watched(const std::string& more_calls = "") const {
    play("cuMemAlloc_v2 0 0xc 0x1000 64\n" + more_calls, 0, "--update");
    EXPECT_EQ(gauge_named("allocated")["left"], 64);
  }
};

TEST_F(choice_of_cupti, none_that_starts_is_said) {
  if (search_ends_at_toolkit) GTEST_SKIP() << "the toolkit's CUPTI starts";
  EXPECT_THAT(play(""), testing::ContainsRegex("Put .* on LD_LIBRARY_PATH"));
}

TEST_F(choice_of_cupti, either_major_version_will_do) {
  for (const std::string version : {"12", "13"}) {
    expect_exit(0, "rm -f $LD_LIBRARY_PATH/libcupti*; cp $STAND_IN/old*/libcupti.so." + version +
                       " $LD_LIBRARY_PATH");
    expect_watched();
  }
}

TEST_F(choice_of_cupti, a_wheels_is_found) {
  for (const auto& [folder, version] : {std::pair{"cuda_cupti", "12"}, {"cu13", "13"}}) {
    if (search_ends_at_toolkit && version == std::string_view("12")) continue;
    variables_["WHEEL"] = std::string("site-packages/nvidia/") + folder + "/lib";
    expect_exit(
        0, std::string(
               "rm -rf site-packages/nvidia; mkdir -p $WHEEL; cp $STAND_IN/old*/libcupti.so.") +
               version + " $WHEEL");
    expect_watched();
  }
}

TEST_F(choice_of_cupti, a_library_that_is_loaded_later_gets_its_own) {
  expect_exit(0, "cp $STAND_IN/older/libcupti.so.13 $LD_LIBRARY_PATH");
  const std::string plugin = "load " VRAMLEDGER_STAND_IN_FOLDER "/newer/libprofiler_plugin.so\n";
  expect_watched(plugin);
  // It does fail with an older one that is known by its name.
  EXPECT_THAT(play("load libcupti.so.13\n" + plugin), HasSubstr("undefined symbol"));
}

// The stand-in's own CUPTI is as old as 13.0, and this one as new as 13.2.
class shared_cupti : public replayed {
 protected:
  shared_cupti() { variables_["LD_LIBRARY_PATH"] = folder_ + ":" + variables_["LD_LIBRARY_PATH"]; }

  const std::string folder_ = VRAMLEDGER_STAND_IN_FOLDER "/sharing";
  const std::string profiler_ = folder_ + "/libsecond_subscriber.so";
  // The second block is freed. So is the third, whose address is given out again meanwhile.
  const std::string calls_ =
      "cuMemAlloc_v2 0 0xc 0x1000 60\ncuMemAlloc_v2 0 0xc 0x2000 500\ncuMemFree_v2 0 0xc 0x2000\n"
      "cuMemAlloc_v2 0 0xc 0x3000 7000\nbegin cuMemFree_v2 0 0xc 0x3000\n"
      "cuMemAlloc_v2 0 0xc 0x3000 4\ncuMemFree_v2 0 0xc 0x2000\nend\n";
  const std::string profiled_calls_ = "load " + profiler_ + "\n" + calls_;
};

TEST_F(shared_cupti, lets_the_programs_profiler_subscribe_after_us) {
  EXPECT_THAT(play(profiled_calls_, 0, "--update"), HasSubstr("profiler: 500 bytes"));
  EXPECT_EQ(gauge_named("allocated")["left"], 64);
}

TEST_F(shared_cupti, lets_us_subscribe_after_the_programs_profiler) {
  EXPECT_THAT(play(calls_, 0, "--update --env LOAD_FIRST=" + profiler_),
              HasSubstr("profiler: 500 bytes"));
  EXPECT_EQ(gauge_named("allocated")["left"], 64);
}

TEST_F(shared_cupti, is_ours_alone_if_it_refuses_to_share_or_the_user_says_so) {
  for (const std::string setting : {"STAND_IN_FAULT=no_sharing", "VRAMLEDGER_SHARE_CUPTI=0"}) {
    EXPECT_THAT(play(profiled_calls_, 0, "--update --env " + setting),
                HasSubstr("profiler: refused with 39"));
    EXPECT_EQ(gauge_named("allocated")["left"], 64);
  }
}

TEST_F(shared_cupti, takes_none_of_the_cards_memory) {
  const std::string alone = shell("logs_memory").err;
  EXPECT_THAT(alone, HasSubstr("in use of"));
  EXPECT_THAT(expect_exit(0, "vramledger exec --name it --update -- logs_memory"),
              HasSubstr(alone));
}

TEST_F(replayed, a_cupti_that_wants_root_says_so_whichever_call_it_refuses) {
  for (const char* fault : {"not_root", "not_root_later"}) {
    variables_["STAND_IN_FAULT"] = fault;
    EXPECT_THAT(play(""), testing::AllOf(HasSubstr("CUPTI needs root"), HasSubstr("Tegra"),
                                         Not(HasSubstr("LD_LIBRARY_PATH"))));
  }
  variables_["STAND_IN_FAULT"] = "confidential";
  EXPECT_THAT(play(""), HasSubstr("confidential computing mode"));
}

TEST_F(replayed, a_cupti_that_lacks_the_later_callbacks_still_watches) {
  variables_["STAND_IN_FAULT"] = "old_cupti";
  play("cuMemAlloc_v2 0 0xc 0x1000 64\n", 0, "--update");
  EXPECT_EQ(gauge_named("allocated")["left"], 64);
}

}  // namespace
}  // namespace vramledger::test
