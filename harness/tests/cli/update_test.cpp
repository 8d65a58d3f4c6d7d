#include <set>

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

class update : public sandbox {
 protected:
  update() {
    write_heat();
    expect_exit(0, "vramledger update");
    first_ = snapshot("baselines");
  }

  void resize(int from, int to) const {
    write("cases/heat.json", replaced(read("cases/heat.json"), "\"n\": " + std::to_string(from),
                                      "\"n\": " + std::to_string(to)));
  }

  std::map<std::string, std::string> first_;
};

TEST_F(update, an_unchanged_run_rewrites_the_same_bytes_and_a_dry_run_none) {
  expect_exit(0, "rm -r baselines && vramledger update");
  EXPECT_EQ(snapshot("baselines"), first_);
  resize(4096, 8192);
  EXPECT_THAT(expect_exit(0, "vramledger update --dry-run"),
              HasSubstr("allocated setup: 256 MiB -> 1 GiB (+768 MiB)"));
  EXPECT_EQ(snapshot("baselines"), first_);
}

TEST_F(update, a_leak_is_refused_until_it_is_accepted_and_then_shows_in_every_report) {
  write_heat(true);
  const std::string refusal = expect_exit(1, "vramledger update");
  expect_exit(1, "vramledger update --accept-debt=growth:step/diffuse");
  EXPECT_EQ(snapshot("baselines"), first_);
  expect_exit(0, advised_in(refusal) + " --reason 'until 2.1'");
  EXPECT_THAT(
      expect_exit(0, "vramledger run --junit r.xml --markdown r.md --html r.html --json r.json"),
      HasSubstr("until 2.1"));
  for (const char* file : {"r.xml", "r.md", "r.html", "r.json"})
    EXPECT_THAT(read(file), HasSubstr("until 2.1")) << file;
}

TEST_F(update, a_bare_accept_debt_leaves_the_path_after_it_alone) {
  write_heat(true);
  expect_exit(0,
              "mv cases/heat.json . && vramledger update --accept-debt heat.json && vramledger run "
              "heat.json");
}

TEST_F(update, the_printed_command_approves_a_result_with_no_case_files) {
  write_heat(true);
  const std::string report = expect_exit(1, "vramledger run --json 'out dir/r.json'");
  EXPECT_EQ(advised_in(expect_exit(1, "vramledger report 'out dir'")), advised_in(report));
  expect_exit(0, "mv cases elsewhere && " + advised_in(report) + " && vramledger run elsewhere");
}

TEST_F(update, an_old_result_cannot_loosen_baselines_that_have_changed) {
  resize(4096, 8192);
  expect_exit(1, "vramledger run --json old.json");
  expect_exit(0, "vramledger update --from old.json && vramledger update --from old.json");
  resize(8192, 2048);
  expect_exit(0, "vramledger update");
  const auto tightened = snapshot("baselines");
  EXPECT_THAT(expect_exit(1, "vramledger update --from old.json --accept-debt"),
              HasSubstr("has changed since"));
  EXPECT_EQ(snapshot("baselines"), tightened);
}

TEST_F(update, a_run_that_was_not_measured_is_refused) {
  expect_exit(1, "vramledger update --device cuda --json result.json");
  expect_exit(1, "vramledger update --from result.json --accept-debt");
  expect_exit(1, "vramledger update --set n=1000000 --accept-debt");
  EXPECT_EQ(snapshot("baselines"), first_);
}

TEST_F(update, only_measured_leaves_the_exact_figures) {
  resize(4096, 8192);
  expect_exit(0, "vramledger update --only measured");
  EXPECT_EQ(read("baselines/portable/heat.json"), first_["portable/heat.json"]);
  EXPECT_NE(read("baselines/model-h100/heat.json"), first_["model-h100/heat.json"]);
}

TEST_F(update, prune_deletes_only_what_no_case_owns) {
  write("cases/old.json", R"({"step": []})");
  write("cases/kept.json", R"({"step": []})");
  expect_exit(0, "vramledger update && vramledger update --device model:h200 && rm cases/old.json");
  expect_exit(2, "vramledger update --prune cases/heat.json");
  expect_exit(0, "vramledger update --prune --dry-run");
  EXPECT_EQ(snapshot("baselines").size(), 9U);
  expect_exit(0, "vramledger update --prune --filter heat");
  EXPECT_EQ(snapshot("baselines").size(), 6U);
  EXPECT_TRUE(exists(path("baselines/model-h200/kept.json")));
}

TEST_F(update, a_planted_defect_is_left_out) {
  write_heat(true);
  write("cases/planted.json",
        replaced(read("cases/heat.json"), "\"version\": 1,",
                 R"("expect": {"check": "peak", "range": "step/halo", "against": "heat"},)"));
  write_heat();
  expect_exit(0, "vramledger update && vramledger run");
  EXPECT_EQ(snapshot("baselines"), first_);
}

// Two versions of many baselines, to see that a fault leaves each as one or the other.
class faulty_update : public sandbox {
 protected:
  faulty_update() {
    write("cases/many.json",
          R"({"params": {"n": 0, "size": 1}, "sweep": {"n": [1, 2, 3, 4, 5, 6, 7, 8]},
      "step": [{"op": "alloc", "name": "a", "bytes": "n * size"}, {"op": "free", "name": "a"}]})");
    expect_exit(0,
                "vramledger update --baselines old && mkdir later && sed 's/\"size\": 1/\"size\": "
                "9/' cases/many.json > later/many.json && "
                "vramledger update later --baselines new && cp -r old baselines");
  }

  // Returns how many are new.
  int expect_whole() const {
    int renewed = 0;
    for (const auto& [file, old_text] : snapshot("old")) {
      const std::string text = read("baselines/" + file);
      EXPECT_TRUE(text == old_text || text == read("new/" + file)) << file;
      renewed += text == old_text ? 0 : 1;
    }
    return renewed;
  }

  const std::string with_fault_ =
      "LD_PRELOAD=" VRAMLEDGER_FAULTS_LIBRARY " ASAN_OPTIONS=verify_asan_link_order=0 ";
};

TEST_F(faulty_update, a_kill_at_any_write_leaves_every_baseline_whole) {
  std::set<int> stages;
  for (int call = 1; shell(with_fault_ + "FAULT=kill FAULT_AT=" + std::to_string(call) +
                           " vramledger update later; exit $?")
                         .code != 0;
       ++call) {
    ASSERT_LT(call, 100);
    stages.insert(expect_whole());
    expect_exit(0,
                "cp old/portable/* baselines/portable && cp old/model-h100/* baselines/model-h100");
  }
  EXPECT_EQ(stages.size(), 16U);
  EXPECT_EQ(snapshot("baselines"), snapshot("new"));  // with no draft left behind
}

TEST_F(faulty_update, a_full_disk_or_a_read_only_folder_changes_nothing) {
  EXPECT_THAT(expect_exit(2, with_fault_ + "FAULT=full FAULT_AT=9 vramledger update later"),
              HasSubstr("No space left"));
  EXPECT_EQ(snapshot("baselines"), snapshot("old"));
  EXPECT_THAT(expect_exit(2, "chmod a-w baselines/portable && " + without_roots_rights() +
                                 "vramledger update later"),
              HasSubstr("Permission denied"));
  EXPECT_EQ(snapshot("baselines"), snapshot("old"));
  expect_exit(0, "chmod u+w baselines/portable");
}

TEST_F(faulty_update, two_at_once_take_turns) {
  for (int round = 0; round < 10; ++round) {
    expect_exit(0, "vramledger update later & vramledger update cases && wait $!");
    EXPECT_THAT(expect_whole(), testing::AnyOf(0, 16));
  }
}

}  // namespace
}  // namespace vramledger::test
