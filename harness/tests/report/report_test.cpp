#include <unistd.h>

#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class report : public sandbox {
 protected:
  // One case of each verdict.
  void run_mixed_suite() const {
    write_heat();
    write("cases/clean.json", R"({"step": []})");
    expect_exit(0, "vramledger update && vramledger run --json before.json");
    write_heat(true);
    write("cases/new.json", R"({"step": []})");
    write("cases/program.json", R"({"command": ["true"]})");
    expect_exit(1, "vramledger run " + all_reports_);
  }

  // Every name holds what some format would read as its own syntax.
  void run_hostile_case() const {
    const std::string name =
        "../../x<img src=y>&\"'`|*@all]]>\x1b[31m\n$(touch owned)\uffff" + repeated("\u00e9", 1000);
    const json lose = {{"op", "alloc"}, {"name", name}, {"bytes", 8}};
    write("cases/odd.json", json{{"name", name},
                                 {"description", name},
                                 {"step", {{{"op", "range"}, {"name", name}, {"do", {lose}}}}}}
                                .dump());
    screen_ = expect_exit(1, "vramledger run " + all_reports_);
  }

  [[nodiscard]] std::string xpath(const std::string& query) const {
    return shell("xmllint --xpath '" + query + "' r.xml | tr -d '\\n'").out;
  }
  [[nodiscard]] bool lacks(const std::string& tool) const {
    return shell("command -v " + tool).code != 0;
  }

  [[nodiscard]] std::string browser(const std::string& flags) const {
    return expect_exit(
        0,
        "chromium --headless --disable-gpu --disable-quic --no-first-run "
        "--disable-background-networking "
        "--disable-component-update --disable-sync --user-data-dir=$(mktemp -d -p .) " +
            std::string(getuid() == 0 ? "--no-sandbox " : "") + flags + " r.html 2>/dev/null");
  }

  const std::string all_reports_ = "--json r.json --junit r.xml --markdown r.md --html r.html";
  mutable std::string screen_;
};

TEST_F(report, junit_has_each_verdict) {
  if (lacks("xmllint")) GTEST_SKIP() << "there is no xmllint";
  run_mixed_suite();
  EXPECT_EQ(xpath("concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@errors, "
                  "//testsuite/@skipped)"),
            "4111");
  EXPECT_EQ(xpath("concat(//failure/../@name, //error/../@name, //skipped/../@name)"),
            "heatnewprogram");
  EXPECT_THAT(xpath("string(//failure)"), HasSubstr("halo_buffer"));
}

TEST_F(report, markdown_puts_changes_first) {
  run_mixed_suite();
  const std::string text = read("r.md");
  EXPECT_THAT(text, AllOf(HasSubstr("| allocated growth | 0 | 32 KiB | +32 KiB |"),
                          HasSubstr("vramledger update --from r.json")));
  EXPECT_LT(text.find("fail: heat"), text.find("unknown: new"));
  EXPECT_LT(text.find("unknown: new"), text.find("| clean |"));
}

TEST_F(report, stored_results_render_as_the_run_did_and_can_be_compared) {
  run_mixed_suite();
  expect_exit(1, "vramledger report r.json --json again.json --html again.html");
  EXPECT_EQ(read("again.json"), read("r.json"));
  EXPECT_EQ(read("again.html"), read("r.html"));
  expect_exit(0, "vramledger report before.json");
  expect_exit(2, "vramledger report cases/heat.json");
  EXPECT_THAT(
      expect_exit(0, "vramledger diff before.json r.json"),
      AllOf(HasSubstr("verdict: pass -> fail"),
            HasSubstr("allocated peak in step/halo: 32 KiB -> 1.25 MiB"), HasSubstr("new: new")));
  EXPECT_EQ(
      expect_exit(0, "vramledger diff baselines/portable/heat.json baselines/portable/heat.json"),
      "no differences\n");
}

TEST_F(report, names_stay_text_and_inside_the_baselines_folder) {
  run_hostile_case();
  EXPECT_THAT(screen_, Not(HasSubstr("\x1b")));
  EXPECT_THAT(read("r.html"), AllOf(Not(HasSubstr("<img")), HasSubstr("&lt;img")));
  EXPECT_THAT(read("r.md").substr(0, read("r.md").find("```")),
              AllOf(Not(HasSubstr("<img")), Not(HasSubstr("@all")), HasSubstr("\\|\\*")));
  if (!lacks("xmllint")) expect_exit(0, "xmllint --noout r.xml");

  expect_exit(0, screen_.substr(screen_.rfind("vramledger update --from")));
  EXPECT_FALSE(exists(path("owned")));
  EXPECT_EQ(snapshot("baselines").size(), 2U);
  expect_exit(0, "vramledger run");
}

TEST_F(report, html_opens_in_a_browser_in_light_and_dark) {
  if (lacks("chromium")) GTEST_SKIP() << "there is no Chromium";
  run_mixed_suite();
  run_hostile_case();
  const std::string page = browser("--dump-dom");
  for (const char* part :
       {"Memory over the run", "The peak by range", "Each gauge over the steps",
        "<path class=\"before\"", "Counted beside measured", "rounding and fragmentation", "Ranges",
        "(+1.22 MiB)", "Owners at the peak", "halo_buffer"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  EXPECT_THAT(page,
              AllOf(Not(HasSubstr("<img")), Not(HasSubstr("<script")), Not(HasSubstr("://"))));
  static_cast<void>(browser("--screenshot=light.png --blink-settings=preferredColorScheme=1"));
  static_cast<void>(browser("--screenshot=dark.png --blink-settings=preferredColorScheme=0"));
  EXPECT_NE(read("light.png"), read("dark.png"));
}

TEST_F(report, html_keeps_every_figure_in_the_browsers_sight_beside_the_longest_names) {
  if (lacks("chromium")) GTEST_SKIP() << "there is no Chromium";
  run_hostile_case();
  // The page forbids scripts, so this copy loses that rule and measures itself.
  write("r.html", replaced(read("r.html"), "Content-Security-Policy", "none") + R"(<script>
    const edges = [...document.querySelectorAll("td")].map(cell => cell.getBoundingClientRect().right);
    document.title = edges.length > 10 && Math.max(...edges) <= innerWidth ? "in" + " sight" : "clipped";
    </script>)");
  EXPECT_THAT(browser("--window-size=500,800 --dump-dom"), HasSubstr("<title>in sight</title>"));
}

TEST_F(report, a_script_with_no_steps_has_a_chart_too) {
  write("cases/once.json", R"({"setup": [{"op": "alloc", "name": "a", "bytes": 4096},
    {"op": "repeat", "times": 20, "do": [{"op": "compute", "kernel": "fill", "arrays": ["a"]}]},
    {"op": "free", "name": "a"}]})");
  expect_exit(0, "vramledger update --json result.json --html r.html");
  EXPECT_EQ(result()["steps"], 0);
  EXPECT_EQ(result()["timeline"]["allocated"][1], json::parse("[21, 4096, 4096]"));
  EXPECT_THAT(read("r.html"), AllOf(HasSubstr("Each gauge over the launches"), HasSubstr("<svg")));
}

TEST_F(report, a_flag_taken_for_a_switch_overwrites_no_input) {
  run_mixed_suite();
  const auto inputs = [&] {
    return std::tuple(snapshot("cases"), snapshot("baselines"), read("r.json"));
  };
  const auto before = inputs();
  for (const char* arguments :
       {"run --json cases/heat.json", "list --json cases/program.json",
        "update --markdown cases/clean.json", "run --json baselines/portable/heat.json",
        "report --html r.json before.json", "devices --ctest-resources cases/heat.json"}) {
    EXPECT_THAT(expect_exit(2, std::string("vramledger ") + arguments),
                HasSubstr("this would overwrite a"));
  }
  EXPECT_EQ(inputs(), before);

  write("cut.json", R"({"cases": [)");
  expect_exit(1, "vramledger run " + all_reports_);
  expect_exit(1, "vramledger run --json cut.json");
  expect_exit(0, "vramledger list --json list.json && vramledger list --json list.json");
}

TEST_F(report, a_file_that_cannot_be_written_is_refused_before_anything_runs) {
  write("plain", "");
  for (const char* flags :
       {"--json .", "--junit plain/deep/r.xml", "--json same --html ./same", "--json - --html -"}) {
    EXPECT_THAT(expect_exit(2, std::string("vramledger exec --name x ") + flags + " -- touch ran"),
                Not(HasSubstr("UNKNOWN")));
  }
  EXPECT_FALSE(exists(path("ran")));
  expect_exit(3, "vramledger exec --name x --junit new/deep/r.xml -- true");
  EXPECT_TRUE(exists(path("new/deep/r.xml")));
}

TEST_F(report, a_dash_gives_standard_output_to_that_report_alone) {
  write_heat();
  const outcome piped = shell("vramledger run --json - --ctest");
  EXPECT_EQ(json::parse(piped.out)["cases"][0]["name"], "heat");
  EXPECT_THAT(piped.err, HasSubstr("vramledger update cases/heat.json\n"));
  EXPECT_FALSE(exists(path("-")));
}

TEST_F(report, ctest_gets_measurements) {
  write_heat();
  EXPECT_THAT(shell("vramledger run --ctest").out,
              HasSubstr("<CTestMeasurement type=\"numeric/double\" name=\"allocated "
                        "peak\">268468224</CTestMeasurement>"));
}

// These files never change: every later release must open them whole.
TEST_F(report, version_1_files_still_open) {
  expect_exit(0, "cp -r $SOURCE/harness/tests/fixtures/version-1/* .");
  EXPECT_THAT(expect_exit(0, "vramledger run --device model --strict"),
              HasSubstr("debt: left of allocated in INIT: 24 B (kept on purpose)"));
  EXPECT_THAT(
      expect_exit(1, "vramledger report script-result.json program-result.json --json again.json"),
      HasSubstr("exchange_halo"));
  const json again = read_json("again.json")["cases"];
  for (const char* file : {"script-result.json", "program-result.json"}) {
    json entry = read_json(file)["cases"][0];
    const auto same = std::ranges::find_if(
        again, [&](const json& each) { return each["name"] == entry["name"]; });
    // Format 1 had the context twice, and both copies must come back as the one that remains.
    EXPECT_EQ(same->at("context"), entry["gauges"]["measured"].at("context"));
    entry["gauges"]["measured"].erase("context");
    // Of the other keys, only those that said "unknown" may go.
    for (const json& difference : json::diff(entry, *same)) {
      const json::json_pointer place(difference["path"]);
      EXPECT_TRUE(difference["op"] == "add" || place.back() == "version" ||
                  entry.at(place).is_null())
          << difference;
    }
  }
  expect_exit(0, "vramledger update --from script-result.json program-result.json --accept-debt");
}

}  // namespace
}  // namespace vramledger::test
