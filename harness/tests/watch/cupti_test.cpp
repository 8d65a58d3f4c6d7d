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

TEST_F(replayed, a_cupti_that_lacks_the_later_callbacks_still_watches) {
  variables_["STAND_IN_FAULT"] = "old_cupti";
  play("cuMemAlloc_v2 0 0xc 0x1000 64\n", 0, "--update");
  EXPECT_EQ(gauge_named("allocated")["left"], 64);
}

}  // namespace
}  // namespace vramledger::test
