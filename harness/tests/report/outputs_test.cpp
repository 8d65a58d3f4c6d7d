// What a run leaves behind is of that run, and whole.

#include <fmt/core.h>

#include <numeric>

#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

class old_reports : public sandbox {
 protected:
  old_reports() {
    write_heat();
    expect_exit(0, "vramledger update");
  }

  void pass() const {
    expect_exit(0, "vramledger run " + reports_ + " && vramledger report out/r.json");
  }

  const std::string reports_ =
      "--json out/r.json --junit out/r.xml --markdown out/r.md --html out/r.html";
};

TEST_F(old_reports, do_not_outlive_a_run_that_breaks_off) {
  write("broken.json", "{");
  // The last writes to a pipe that nobody reads.
  for (const std::string command :
       {"vramledger run broken.json FLAGS", "vramledger run FLAGS --no-such-flag",
        "vramledger exec --name it FLAGS --budget lots -- true",
        "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; vramledger run FLAGS >&4; exit $?"}) {
    pass();
    EXPECT_NE(shell(replaced(command, "FLAGS", reports_)).code, 0) << command;
    EXPECT_THAT(expect_exit(3, "vramledger report out"), HasSubstr("has not ended")) << command;
    expect_exit(1, "vramledger update --from out");
    for (const char* file : {"out/r.xml", "out/r.md", "out/r.html"})
      EXPECT_THAT(read(file), HasSubstr("unfinished run")) << command << file;
  }
}

TEST_F(old_reports, a_killed_run_is_missed_in_its_folder_and_bad_input_writes_nothing) {
  pass();
  expect_exit(2, "vramledger run absent.json --json out/bad.json");
  write("notes.md", "mine");
  expect_exit(2, "vramledger run absent.json --markdown notes.md");
  EXPECT_EQ(read("notes.md"), "mine");
  expect_exit(0, "vramledger report out");
  expect_exit(137,
              "TMPDIR=$PWD vramledger exec --name it --json out/killed.json -- sh -c 'kill -KILL "
              "$PPID'; exit $?");
  expect_exit(3, "vramledger report out");
}

TEST_F(old_reports, one_that_is_also_an_input_is_read_first) {
  pass();
  expect_exit(0,
              "vramledger report out --json out/r.json && vramledger update --from out/r.json "
              "--json out/r.json");
  expect_exit(2, "vramledger report out --json out/r.json --no-such-flag");
  expect_exit(0, "vramledger report out");
}

using printed_output = old_reports;

TEST_F(printed_output, that_cannot_be_written_is_no_success) {
  for (const std::string command :
       {"run --json -", "list", "fit cases/heat.json --param n", "history", "--help"}) {
    expect_exit(0, "vramledger " + command);
    EXPECT_THAT(expect_exit(2, "vramledger " + command + " >/dev/full"),
                HasSubstr("standard output: cannot be written"));
  }
}

TEST_F(printed_output, in_markdown_fits_a_comment) {
  for (const int length : {4, 2000}) {
    json step = json::array();
    for (int range = 0; range < 14; ++range) {
      const std::string name = lettered(range) + repeated("\u00e9<", length / 3);
      step.push_back({{"op", "range"},
                      {"name", name},
                      {"do", {{{"op", "alloc"}, {"name", name}, {"bytes", 8}}}}});
    }
    std::vector<int> sizes(length == 4 ? 150 : 3);
    std::iota(sizes.begin(), sizes.end(), 1);
    write("many.json",
          json{{"steps", 8}, {"params", {{"n", 0}}}, {"sweep", {{"n", sizes}}}, {"step", step}}
              .dump());
    expect_exit(1, "vramledger run many.json --markdown r.md >/dev/null");
    EXPECT_LE(read("r.md").size(), 65'536U);
    EXPECT_THAT(read("r.md"), HasSubstr(fmt::format("many\\[n={}\\]", sizes.back())));
    expect_exit(0, "iconv -f UTF-8 -t UTF-8 r.md >/dev/null");
  }
}

TEST(case_text, takes_trailing_commas_and_no_other_stray_one) {
  EXPECT_EQ(complaint_about(
                R"({"description": ",]", "step": [{"op": "overhead", "bytes": 0,}, /* ] */ ], // ,}
    })"),
            "no complaint");
  EXPECT_EQ(measured(R"({"description": "\",]", "step": [],})").description, "\",]");
  for (const char* text :
       {R"({"step": [,]})", R"({,})", R"({"step": [],,})", R"({"step": [], /* )"})
    EXPECT_THAT(complaint_about(text), HasSubstr("parse error")) << text;
}

TEST(case_text, takes_true_as_a_condition_and_never_as_a_size) {
  const std::string text =
      R"({"params": {"on": true}, "step": [{"op": "overhead", "bytes": 1, "if": true}]})";
  EXPECT_EQ(complaint_about(text), "no complaint");
  EXPECT_THAT(complaint_about(replaced(text, "1", "true")),
              HasSubstr("step[0].bytes: this is true or false"));
}

TEST(case_text, wants_a_time_out_in_seconds) {
  EXPECT_EQ(complaint_about(R"({"timeout": "5 * 60", "step": []})"), "no complaint");
  EXPECT_THAT(complaint_about(R"({"timeout": "5m", "step": []})"), HasSubstr("Give it in seconds"));
}

}  // namespace
}  // namespace vramledger::test
