// Objects that are counted one by one, and memory that is shared between processes.
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

struct object_calls {
  std::string name;
  std::string gauge;
  std::string make;
  std::string destroy;
};

void PrintTo(const object_calls& calls, std::ostream* out) {
  *out << calls.name;
}

class counted_object : public replayed, public testing::WithParamInterface<object_calls> {};

TEST_P(counted_object, fails_under_its_own_name_when_kept_and_passes_when_destroyed) {
  const std::string make = "push work\n" + GetParam().make + "\npop\n";
  const std::string tidy = steps_of(make + GetParam().destroy + "\n");
  play(tidy, 0, "--step step --update");
  play(tidy, 0, "--step step --strict");
  EXPECT_EQ(gauge_named(GetParam().gauge)["peak"], 1);

  const std::string report = play(steps_of(make), 1, "--step step");
  EXPECT_THAT(report, HasSubstr(GetParam().gauge + " grows 1 a step"));
  const json findings = result()["findings"];
  for (const json& each : findings) EXPECT_EQ(each["gauge"], GetParam().gauge) << report;
  EXPECT_EQ(finding_of(result(), "growth")["range"], "step/work");
}

INSTANTIATE_TEST_SUITE_P(
    each, counted_object,
    testing::ValuesIn(std::vector<object_calls>{
        {"texture", "textures", "cuTexObjectCreate 0 0xc #", "cuTexObjectDestroy 0 0xc #"},
        {"surface", "surfaces", "cuSurfObjectCreate 0 0xc #", "cuSurfObjectDestroy 0 0xc #"},
        {"ipc_event", "ipc_events", "cuIpcOpenEventHandle 0 0xc #", "cuEventDestroy_v2 0 0xc #"},
        {"ipc_block", "ipc_mappings", "cuIpcOpenMemHandle_v2 0 0xc #",
         "cuIpcCloseMemHandle 0 0xc #"},
        {"pool_block", "ipc_mappings", "cuMemPoolImportPointer 0 0xc #",
         "cuMemFreeAsync 0 0xc # 0"},
        {"physical", "ipc_mappings", "cuMemImportFromShareableHandle 0 0xc # 99 1",
         "cuMemRelease 0 0xc #"},
        {"graph", "plain_graphs", "cuGraphCreate 0 0xc #", "cuGraphDestroy 0 0xc #"},
        {"clone", "plain_graphs", "cuGraphClone 0 0xc # 0x700", "cuGraphDestroy 0 0xc #"},
        {"capture", "plain_graphs", "cuStreamBeginCapture_v2 0 0xc 5\ncuStreamEndCapture 0 0xc 5 #",
         "cuGraphDestroy 0 0xc #"},
        {"pool", "mem_pools", "cuMemPoolCreate 0 0xc # 1 1", "cuMemPoolDestroy 0 0xc #"},
        {"imported_pool", "mem_pools", "cuMemPoolImportFromShareableHandle 0 0xc #",
         "cuMemPoolDestroy 0 0xc #"},
        {"green_context", "green_contexts",
         "begin cuGreenCtxCreate 0 0xc #00\ncontext_created #00 0\nhold 0 -0x1f400000\nend",
         "cuGreenCtxDestroy 0 0xc #00"},
        {"multicast", "multicast_objects", "cuMulticastCreate 0 0xc #", "cuMemRelease 0 0xc #"},
        {"external_memory", "external_objects", "cuImportExternalMemory 0 0xc #",
         "cuDestroyExternalMemory 0 0xc #"},
        {"semaphore", "external_objects", "cuImportExternalSemaphore 0 0xc #",
         "cuDestroyExternalSemaphore 0 0xc #"}}),
    [](const auto& each) { return each.param.name; });

TEST_F(replayed, two_contexts_may_give_their_textures_one_number) {
  play(
      "context_created 0xd 0\ncuTexObjectCreate 0 0xc 1\ncuTexObjectCreate 0 0xd "
      "1\ncuSurfObjectCreate 0 0xd 1\ncuTexObjectDestroy 0 0xd 1\n");
  EXPECT_EQ(gauge_named("textures")["peak"], 2);
  EXPECT_EQ(gauge_named("textures")["left"], 1);
  EXPECT_EQ(gauge_named("surfaces")["left"], 1);
}

TEST_F(replayed, the_primary_context_that_a_green_one_brings_counts_as_a_context) {
  variables_["STAND_IN_GPUS"] = "2";
  play("begin cuGreenCtxCreate 0 0 0xe\ncontext_created 0xd 1\ncontext_created 0xe 1\nend\n");
  EXPECT_EQ(gauge_named("contexts", 1)["peak"], 1);
  EXPECT_EQ(gauge_named("green_contexts", 1)["peak"], 1);
}

TEST_F(replayed, a_block_that_is_opened_twice_needs_two_closes) {
  const std::string opened =
      "cuIpcOpenMemHandle_v2 0 0xc 0x1000\ncuIpcOpenMemHandle_v2 0 0xc 0x1000\ncuIpcCloseMemHandle "
      "0 0xc 0x1000\n";
  play(opened);
  EXPECT_EQ(gauge_named("ipc_mappings")["peak"], 1);
  EXPECT_EQ(gauge_named("ipc_mappings")["left"], 1);
  play(opened + "cuIpcCloseMemHandle 0 0xc 0x1000\n");
  EXPECT_EQ(gauge_named("ipc_mappings")["left"], 0);
}

// The stand-in says that each import has 8 MiB. Its owner's free moves that into our reading.
TEST_F(replayed, kept_mappings_are_blamed_for_the_memory_that_they_hold_and_for_no_other) {
  const std::string open = "push receive\ncuIpcOpenMemHandle_v2 0 0xc #\npop\n";
  const std::string close = "cuIpcCloseMemHandle 0 0xc #\n";
  play(steps_of(open + close), 0, "--step step --update");

  const std::string report = play(steps_of(open + "hold 0 0x800000\n"), 1, "--step step");
  EXPECT_THAT(report, testing::AllOf(HasSubstr("ipc_mappings grows 1 a step"),
                                     Not(HasSubstr("kernel stacks"))));
  EXPECT_EQ(finding_of(result(), "growth", "measured")["range"], "step/receive");
  EXPECT_EQ(finding_of(result(), "growth", "measured")["cause"],
            finding_of(result(), "growth", "ipc_mappings")["cause"]);

  EXPECT_THAT(play(steps_of(open + "hold 0 0x200000\n" + close), 1, "--step step"),
              HasSubstr("kernel stacks"));
}

TEST_F(replayed, objects_that_grow_and_go_at_the_end_are_shown_at_their_most) {
  std::string calls = steps_of("cuTexObjectCreate 0 0xc #\n");
  for (int texture = 1; texture <= 40; ++texture)
    calls += fmt::format("cuTexObjectDestroy 0 0xc {}\n", texture);
  play(calls, 1, "--step step");
  EXPECT_EQ(finding_of(result(), "growth")["suspects"][0]["detail"], "40 live");
}

TEST_F(replayed, closing_a_mapping_gives_back_what_it_held) {
  play(
      "cuIpcOpenMemHandle_v2 0 0xc 0x1000\nhold 0 0x800000\npush later\npop\n"
      "begin cuIpcCloseMemHandle 0 0xc 0x1000\nhold 0 -0x800000\nend\n");
  const json groups = result()["blocks"];
  const auto imported =
      std::ranges::find_if(groups, [](const json& each) { return each["role"] == "imported"; });
  ASSERT_NE(imported, groups.end());
  EXPECT_EQ((*imported)["peak"], 0x800000);
  EXPECT_EQ((*imported)["left"], 0);
  EXPECT_EQ(gauge_named("measured")["left"], 0);
}

TEST_F(replayed, an_exported_descriptor_keeps_its_memory_until_it_is_closed) {
  const std::string exported =
      "cuMemCreate 0 0xc 7 0x200000 1 1\nopen 90\ncuMemExportToShareableHandle 0 0xc 90 7 "
      "1\ncuMemRelease 0 0xc 7\n";
  const std::string imported = "cuMemImportFromShareableHandle 0 0xc 8 90 1\nclose 90\n";
  for (const auto& [ending, left] :
       std::map<std::string, int>{{"", 0x200000},
                                  {"close 90\n", 0},
                                  {"close 90\nopen 90\n", 0},
                                  {imported, 0x200000},
                                  {imported + "cuMemRelease 0 0xc 8\n", 0}}) {
    play(exported + ending);
    EXPECT_EQ(gauge_named("allocated")["left"], left) << ending;
    EXPECT_EQ(gauge_named("ipc_mappings")["peak"], 0) << ending;
  }
}

class older_baseline : public replayed {
 protected:
  void store_without_textures(const std::string& calls) const {
    play(calls, 0, "--step step --update --accept-debt");
    json stored = read_json("baselines/stand-in/it.json");
    stored["gauges"].erase("textures");
    json& debts = stored["debt"];
    debts.erase(std::remove_if(debts.begin(), debts.end(),
                               [](const json& debt) { return debt["gauge"] == "textures"; }),
                debts.end());
    write("baselines/stand-in/it.json", stored.dump());
  }
};

TEST_F(older_baseline, passes_objects_that_it_could_not_count_unless_they_grow) {
  store_without_textures(steps_of(""));
  EXPECT_THAT(play(steps_of(""), 0, "--step step --strict"), Not(HasSubstr("textures")));
  EXPECT_THAT(play(steps_of("cuTexObjectCreate 0 0xc 1\n"), 0,
                   "--step step --strict --tolerance textures=0"),
              HasSubstr("no figures for textures"));
  play(steps_of("cuTexObjectCreate 0 0xc #\n"), 1, "--step step");
}

TEST_F(older_baseline, still_accepts_the_whole_of_a_leak_that_it_accepted) {
  const std::string known = "push known\ncuMemAlloc_v2 0 0xc # 8\ncuTexObjectCreate 0 0xc #\npop\n";
  store_without_textures(steps_of(known));
  play(steps_of(known), 0, "--step step");
  play(steps_of(known + "push other\ncuTexObjectCreate 0 0xc #000\npop\n"), 1, "--step step");
  EXPECT_EQ(finding_of(result(), "growth")["range"], "step/other");
}

}  // namespace
}  // namespace vramledger::test
