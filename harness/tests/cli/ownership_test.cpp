// Every case is run or named, and every baseline has one owner.

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class ownership : public sandbox {
 protected:
  ownership() {
    write_heat();
    expect_exit(0, "vramledger update");
  }

  const std::string empty_case_ = R"({"step": []})";
};

TEST_F(ownership, cases_behind_links_and_with_other_extensions_are_found) {
  for (const char* file :
       {"elsewhere/linked.json", "cases/notes.jsonc", "cases/loud.JSON", "cases/draft.txt"})
    write(file, empty_case_);
  expect_exit(0, "ln -s ../elsewhere cases/link && ln -s ../cases elsewhere/back");
  EXPECT_EQ(shell("vramledger list").out, "heat\nlinked\nloud\nnotes\n");
  expect_exit(0, "vramledger update && vramledger update --prune");
  EXPECT_EQ(snapshot("baselines/portable").size(), 4U);

  EXPECT_THAT(expect_exit(2, "mv elsewhere away && vramledger update --prune"),
              HasSubstr("cases/link: this link leads nowhere"));
  EXPECT_THAT(expect_exit(2, "mv away elsewhere && chmod 0 elsewhere && " + without_roots_rights() +
                                 "vramledger update --prune"),
              HasSubstr("cases/link: cannot be read"));
  expect_exit(0, "chmod 700 elsewhere");
  EXPECT_EQ(snapshot("baselines/portable").size(), 4U);
}

TEST_F(ownership, a_baseline_with_no_case_is_named_when_all_cases_run) {
  write("cases/more/other.json", empty_case_);
  EXPECT_THAT(expect_exit(0,
                          "vramledger update && vramledger run && vramledger run cases/more "
                          "cases/heat.json && vramledger run cases/more"),
              Not(HasSubstr("no case in")));
  EXPECT_THAT(
      expect_exit(3, "mv cases/heat.json cases/heat.json5 && vramledger run"),
      HasSubstr(
          "no case in cases owns baselines/model-h100/heat.json, baselines/portable/heat.json"));
}

TEST_F(ownership, each_filter_must_choose_something) {
  expect_exit(0, "vramledger run --filter heat --filter 'h*' --json r.json");
  for (const std::string command : {"run", "update --from r.json"}) {
    EXPECT_THAT(expect_exit(2, "vramledger " + command + " --filter heat --filter haet"),
                AllOf(HasSubstr("\"haet\": no case"), HasSubstr("Change it to \"heat\"")));
  }
}

TEST_F(ownership, prune_keeps_a_renamed_cases_baseline_until_the_new_one_is_stored) {
  const auto before = snapshot("baselines");
  write_heat(true);
  EXPECT_THAT(expect_exit(1, "mv cases/heat.json cases/warmth.json && vramledger update --prune"),
              HasSubstr("kept  baselines/portable/heat.json"));
  EXPECT_EQ(snapshot("baselines"), before);
  write("cases/skipped.json", R"({"command": ["true"]})");  // a program is no script's heir
  expect_exit(0,
              "vramledger update --prune --accept-debt && test ! -e baselines/portable/heat.json");
}

TEST_F(ownership, prune_of_an_inner_folder_spares_the_cases_around_it) {
  write("cases/more/kept.json", empty_case_);
  write("cases/more/gone.json", empty_case_);
  expect_exit(0, "vramledger update && rm cases/more/gone.json");
  for (const char* command :
       {"vramledger update --prune cases/more/", "cd cases/more && vramledger update --prune .",
        "vramledger update --prune cases cases/more"}) {
    expect_exit(0, command);
    EXPECT_EQ(shell("ls baselines/portable").out, "heat.json\nkept.json\n");
  }
  expect_exit(0, "cp -r baselines own && vramledger update --prune --baselines own cases/more");
  EXPECT_EQ(shell("ls own/portable").out, "kept.json\n");
}

TEST_F(ownership, names_that_differ_only_in_case_get_files_that_differ_otherwise) {
  write("cases/other.json", R"({"name": "Heat", "step": []})");
  for (const std::string first : {"true", "rm -r baselines"}) {
    expect_exit(0, first + " && vramledger update --prune && vramledger run");
    EXPECT_EQ(shell("ls baselines/portable | tr A-Z a-z | sort -u | wc -l").out, "2\n");
    EXPECT_THAT(expect_exit(0, "vramledger update --prune"),
                HasSubstr("0 baselines written, 4 unchanged\n"));
  }
}

TEST_F(ownership, a_linked_baseline_stays_a_link) {
  expect_exit(0,
              "mv baselines/portable/heat.json kept.json && ln -s ../../kept.json "
              "baselines/portable/heat.json");
  const std::string before = read("kept.json");
  expect_exit(0,
              "sed -i s/4096/2048/ cases/heat.json && vramledger update && test -L "
              "baselines/portable/heat.json");
  EXPECT_NE(read("kept.json"), before);
}

TEST_F(ownership, another_cases_baseline_judges_nothing) {
  EXPECT_THAT(expect_exit(2,
                          "cp cases/heat.json cases/cold.json && cp "
                          "baselines/portable/{heat,cold}.json && vramledger run"),
              HasSubstr("cold.json: this is the baseline of \"heat\", not of \"cold\""));
  expect_exit(0,
              "sed -i 's/\"name\": \"heat\"/\"name\": \"cold\"/' baselines/portable/cold.json && "
              "vramledger run");
}

}  // namespace
}  // namespace vramledger::test
