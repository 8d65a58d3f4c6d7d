#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class history_command : public sandbox {
 protected:
  history_command() {
    variables_["GIT_CEILING_DIRECTORIES"] = path("..");
    write_heat();
  }

  void resize_and_commit(int n, const std::string& subject) const {
    expect_exit(0, "sed -i 's/\"n\": [0-9]*/\"n\": " + std::to_string(n) +
                       "/' cases/heat.json && vramledger update --accept-debt");
    commit(subject);
  }

  void commit(const std::string& subject) const {
    expect_exit(0, "git init -q . && git add -A && git commit -q -m '" + subject + "'");
  }

  [[nodiscard]] std::string shown(const std::string& flags = "") const {
    return expect_exit(0, "vramledger history " + flags);
  }
};

TEST_F(history_command, adds_up_small_rises_and_shows_debt_and_what_is_not_committed) {
  write("cases/flat.json", R"({"step": []})");
  for (const int n : {1000, 1010, 1020, 1030}) resize_and_commit(n, "grow to " + std::to_string(n));
  write_heat(true);
  resize_and_commit(1030, "<b>lose</b> the halo");
  write_heat();
  expect_exit(0, "vramledger update");
  const std::string table = shown("--html h.html");
  EXPECT_THAT(table, testing::StartsWith("heat  (portable: allocated)\n"));
  EXPECT_THAT(table,
              AllOf(ContainsRegex("2026-01-02 +16.19 MiB +\\+320.31 KiB +\\+6.1% .* grow to 1030"),
                    HasSubstr("8.05 KiB a step, 321.88 KiB left  <b>lose</b> the halo"),
                    HasSubstr("(not committed)"),
                    HasSubstr("steady 15.26 MiB -> 256 MiB (+1577.7%), in 5 rises"),
                    HasSubstr("\nflat  (")));
  EXPECT_THAT(read("h.html"), AllOf(HasSubstr("steady over the commits"), HasSubstr("debt: growth"),
                                    HasSubstr("&lt;b&gt;lose"), Not(HasSubstr("<b>lose"))));
  EXPECT_THAT(shown("cases/heat.json"), Not(HasSubstr("flat")));
  EXPECT_EQ(shown("heat"), shown("'h*'"));
  EXPECT_THAT(expect_exit(2, "vramledger history haet"), HasSubstr("Change it to \"heat\""));
}

TEST_F(history_command, shows_the_same_whatever_gits_settings_and_variables_are) {
  resize_and_commit(1000, "first \u00e9");
  expect_exit(0, "git checkout -q -b side");
  resize_and_commit(1100, "on the side");
  resize_and_commit(1200, "on the side again");
  expect_exit(0, "git checkout -q - && git merge -q --no-ff side -m merged && git init -q other");
  const std::string plain = shown();
  EXPECT_THAT(plain, AllOf(HasSubstr("first \u00e9"), HasSubstr("merged"), Not(HasSubstr("side")),
                           Not(HasSubstr("not committed"))));
  for (const std::string setting :
       {"log.diffMerges=remerge", "log.diffMerges=combined", "log.diffMerges=off",
        "log.showSignature=true", "log.follow=true", "log.showRoot=false", "log.date=wrong",
        "diff.orderFile=absent", "diff.relative=true", "diff.renames=copies", "diff.noprefix=true",
        "core.abbrev=4", "core.quotePath=true", "color.ui=always", "format.pretty=oneline",
        "i18n.logOutputEncoding=ISO-8859-1"}) {
    EXPECT_EQ(expect_exit(0, "GIT_CONFIG_PARAMETERS=\"'" + setting + "'\" vramledger history"),
              plain)
        << setting;
  }
  for (const std::string variables :
       {"GIT_DIR=$PWD/.git", "GIT_DIR=.git GIT_WORK_TREE=. GIT_INDEX_FILE=.git/index",
        "GIT_WORK_TREE=$PWD/other", "GIT_DIR=$PWD/other/.git", "GIT_COMMON_DIR=$PWD/other/.git",
        "GIT_OBJECT_DIRECTORY=$PWD/other/.git/objects", "GIT_GLOB_PATHSPECS=1",
        "GIT_NOGLOB_PATHSPECS=1 GIT_ICASE_PATHSPECS=1", "GIT_LITERAL_PATHSPECS=1", "GIT_TRACE=1"})
    EXPECT_EQ(expect_exit(0, variables + " vramledger history"), plain) << variables;

  write(".git/hooks/pre-commit", "#!/bin/sh\nvramledger history >shown\n");
  expect_exit(0,
              "chmod +x .git/hooks/pre-commit && git worktree add -q linked && git -C linked "
              "commit -q --allow-empty -m hooked");
  EXPECT_EQ(read("linked/shown"), plain);
  EXPECT_EQ(expect_exit(0, "mv .git apart && GIT_DIR=apart vramledger history"), plain);
}

TEST_F(history_command, outside_git_or_before_any_commit_shows_the_files) {
  expect_exit(2, "vramledger history");
  expect_exit(0, "vramledger update");
  EXPECT_THAT(shown(), AllOf(HasSubstr("has no history in git"), HasSubstr("peak 256.03 MiB")));
  EXPECT_THAT(expect_exit(0, "PATH=$(dirname $(command -v vramledger)) vramledger history"),
              AllOf(HasSubstr("git could not start"), HasSubstr("peak 256.03 MiB")));
  expect_exit(0, "git init -q .");
  EXPECT_THAT(shown(), AllOf(HasSubstr("git shows no commits"), HasSubstr("peak 256.03 MiB")));
}

TEST_F(history_command, in_a_shallow_clone_says_what_is_missing) {
  for (const int n : {1000, 2000, 3000}) resize_and_commit(n, "grow to " + std::to_string(n));
  EXPECT_THAT(shown(), Not(HasSubstr("note")));
  expect_exit(0, "git clone -q --depth 2 file://$PWD clone");
  EXPECT_THAT(shown("--baselines clone/baselines --html h.html"),
              AllOf(HasSubstr("git fetch --unshallow"), HasSubstr("grow to 2000"),
                    Not(HasSubstr("grow to 1000"))));
  EXPECT_THAT(read("h.html"), HasSubstr("shallow clone"));
}

TEST_F(history_command, goes_on_past_damaged_lost_and_deleted_revisions) {
  resize_and_commit(1000, "first");
  resize_and_commit(1500, "unreadable");
  const std::string object =
      shell("git rev-parse HEAD:baselines/portable/heat.json | tr -d '\\n'").out;
  write("baselines/portable/heat.json", "<<<<<<< ours\n");
  commit("bad merge");
  expect_exit(0, "rm -r baselines");
  commit("start over");
  resize_and_commit(2000, "last");
  variables_["OBJECT"] = ".git/objects/" + object.substr(0, 2) + "/" + object.substr(2);
  for (const char* damage : {"chmod u+w $OBJECT && truncate -s 200 $OBJECT", "rm $OBJECT"}) {
    expect_exit(0, damage);
    EXPECT_THAT(shown(), AllOf(HasSubstr("damaged (git cannot read this revision): unreadable"),
                               HasSubstr("merge-conflict markers): bad merge"),
                               HasSubstr("deleted: start over"),
                               HasSubstr("steady 15.26 MiB -> 61.04 MiB (+300.0%), in 1 rise of")));
  }
}

TEST_F(history_command, reads_odd_names_and_baselines_of_the_first_release_from_a_subfolder) {
  expect_exit(0, "mkdir deep && cp -r $SOURCE/harness/tests/fixtures/version-1/baselines deep");
  write("deep/cases/odd.json", R"({"name": "a b/\u00e9", "step": []})");
  expect_exit(0, "cd deep && vramledger update");
  commit("one");
  EXPECT_THAT(expect_exit(0, "cd deep && vramledger history solver 'a b/\u00e9'"),
              AllOf(HasSubstr("solver  (stand-in: allocated)"), HasSubstr("a b/\u00e9  (portable"),
                    Not(HasSubstr("damaged")), Not(HasSubstr("not committed"))));
}

}  // namespace
}  // namespace vramledger::test
