// What fits, and how formulas change, with no GPU.
#include "common/expression/expression.hpp"
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class sized_case : public sandbox {
 protected:
  sized_case() {
    write(file_, clover_);
    expect_exit(
        0,
        "vramledger update --device model && cp -r baselines old && cp cases/clover.json old.json");
  }

  void edit(const std::string& from, const std::string& to) const {
    write(file_, replaced(read(file_), from, to));
  }
  void add_array(const std::string& name, const std::string& keys) const {
    edit(R"({"op": "alloc", "name": "pressure")", R"({"op": "alloc", "name": ")" + name + "\", " +
                                                      keys +
                                                      R"(}, {"op": "alloc", "name": "pressure")");
  }
  std::string run(int code, const std::string& flags = "") const {
    return expect_exit(code, "vramledger run --device model --json result.json " + flags);
  }

  const std::string file_ = "cases/clover.json";
  const std::string clover_ =
      replaced(contents_of(source_folder / "examples/clover.json"), "\"version\": 1,",
               R"("version": 1, "fits": {"param": "n", "memory": "80GB"},)");
};

TEST_F(sized_case, stores_the_answer_of_fit) {
  const std::string largest = shell("vramledger fit cases/clover.json --param n --memory 80GB").out;
  EXPECT_EQ(read_json("baselines/portable/clover.json")["sizing"]["fits"]["largest"],
            std::stoi(largest));
  EXPECT_THAT(run(0), HasSubstr("the largest n that fits an 80 GB card is " +
                                with_commas(std::stoi(largest))));
}

TEST_F(sized_case, a_new_array_shows_in_each_report_with_the_fall_that_it_causes) {
  add_array("temperature", R"~("bytes": "8 * (n + 4) * (n + 4)", "source": "definitions.cpp:12")~");
  const auto says_so = testing::ContainsRegex(
      "clover: the largest n that fits an 80 GB card falls from 19,7.. to 19,3..\n"
      " +\\+ temperature   8 \\* \\(n \\+ 4\\) \\* \\(n \\+ 4\\)   2.9 GiB at n = 19,7..   "
      "definitions.cpp:12");
  EXPECT_THAT(run(1, "--markdown report.md --html report.html --junit report.xml"), says_so);
  for (const char* report : {"report.md", "report.html", "report.xml"})
    EXPECT_THAT(read(report), says_so) << report;
  EXPECT_THAT(expect_exit(1, "vramledger report result.json"), says_so);
  EXPECT_THAT(expect_exit(0, "vramledger diff old.json cases/clover.json"), says_so);
  EXPECT_THAT(expect_exit(0, "vramledger update --from result.json"), says_so);
  EXPECT_THAT(
      expect_exit(0, "vramledger diff old/portable/clover.json baselines/portable/clover.json"),
      says_so);
  EXPECT_THAT(run(0), Not(HasSubstr("temperature")));
}

TEST_F(sized_case, a_rise_in_degree_comes_first_and_fails_though_small_sizes_do_not_show_it) {
  const std::string line = R"~("cellx", "bytes": "8 * (n + 4))~";
  edit(line, line + " + max(n - 4000, 0) * n / 16");
  EXPECT_THAT(run(1), HasSubstr("the degree in n rises from 1 to 2"));
  EXPECT_EQ(result()["findings"].size(), 1);
  EXPECT_EQ(result()["findings"][0]["check"], "fits");
  add_array("larger", R"("bytes": "64 * n * n")");
  EXPECT_THAT(run(1), testing::ContainsRegex("~ cellx .*\n +\\+ larger"));
}

TEST_F(sized_case, a_smaller_or_renamed_array_passes) {
  edit(R"("name": "left_rcv_device")", R"("name": "inbox")");
  EXPECT_THAT(run(0), Not(HasSubstr("+ inbox   160")));
  edit(R"("density0", "bytes": "8 *)", R"("density0", "bytes": "4 *)");
  EXPECT_THAT(run(0), AllOf(HasSubstr("card rises from"),
                            HasSubstr("~ density0   8 * (n + 4) * (n + 4) -> 4 *")));
}

TEST_F(sized_case, an_approximate_size_marks_each_figure) {
  EXPECT_THAT(run(0), AllOf(Not(HasSubstr("approximate")), Not(HasSubstr("about"))));
  add_array("<tree>", R"("bytes": "9 * n * n", "approximate": "4%", "source": "amr.cpp:7")");
  const auto names_it = HasSubstr("approximate: no formula gives the size of <tree> (amr.cpp:7)");
  EXPECT_THAT(run(1, "--html report.html"),
              AllOf(names_it, HasSubstr("to about 19,"), HasSubstr("+ <tree>   about 9 * n * n")));
  EXPECT_THAT(read("report.html"),
              AllOf(HasSubstr("fits up to n = about 19,"), Not(HasSubstr("<tree>"))));
  EXPECT_THAT(expect_exit(0, "vramledger fit cases/clover.json --param n"),
              AllOf(names_it, HasSubstr("needs about")));
  EXPECT_THAT(expect_exit(0, "vramledger update --device model && vramledger run --device model"),
              HasSubstr("(predicted, approximate)"));
  edit("\"fits\"", R"("budget": "100 MiB", "fits")");
  EXPECT_THAT(run(1), HasSubstr("the peak of about"));
}

TEST_F(sized_case, what_an_approximate_size_dominates_gets_no_verdict) {
  const std::string ask = "vramledger fit cases/clover.json --param n";
  // The exact arrays take about 200 * n * n.
  add_array("tree", R"("bytes": "180 * n * n", "approximate": "4%", "source": "amr.cpp:7")");
  expect_exit(0, ask);
  edit("180 * n * n", "220 * n * n");
  const auto says_why = HasSubstr(
      "is not judged: most of the peak is an estimate, since no formula gives the size of tree "
      "(amr.cpp:7)");
  EXPECT_THAT(expect_exit(3, ask), says_why);
  EXPECT_EQ(shell(ask).out, "");
  EXPECT_THAT(expect_exit(1, "vramledger update --device model"), says_why);
  expect_exit(0, "rm -r baselines");
  EXPECT_THAT(run(3, "--html report.html"), says_why);
  EXPECT_THAT(read("report.html"), Not(HasSubstr("fits up to")));

  edit(R"("fits": {"param": "n", "memory": "80GB"})", R"("budget": "80GB")");
  expect_exit(0, "vramledger update --device model");
  run(0);  // at a size that was recorded
  for (const std::string size :
       {"10000", "16000"}) {  // within the budget, and over it by the estimate
    EXPECT_THAT(run(3, "--set n=" + size), says_why);
    EXPECT_THAT(expect_exit(1, "vramledger update --from result.json"), says_why);
  }
  EXPECT_THAT(run(1, "--set n=21000"), HasSubstr("over the budget"));  // by the exact arrays alone
}

TEST_F(sized_case, says_why_80_gb_holds_less_than_the_card_of_that_name) {
  const std::string ask = "vramledger fit cases/clover.json --param n";
  const outcome for_all = shell(ask);
  const auto says_why =
      HasSubstr("80 GB is 74.51 GiB; the NVIDIA H100 80GB HBM3 has 79.17 GiB, in which n = " +
                with_commas(std::stoi(for_all.out)) + " fits");
  EXPECT_THAT(expect_exit(0, ask + " --memory 80GB"),
              AllOf(says_why, Not(HasSubstr("another answer"))));
  EXPECT_THAT(run(0, "--html report.html"), says_why);
  EXPECT_THAT(read("report.html"), says_why);
  EXPECT_THAT(expect_exit(0, "vramledger report result.json"), says_why);
  EXPECT_THAT(for_all.err, HasSubstr("the case's reports give another answer: its key \"fits\" "
                                     "leaves 73.02 GiB of 74.51 GiB"));
  EXPECT_THAT(expect_exit(0, ask + " --memory 40GB"), HasSubstr("40 GB is 37.25 GiB"));
  EXPECT_THAT(expect_exit(0, ask + " --memory 70GiB"), Not(HasSubstr("10^9")));
}

TEST_F(sized_case, the_page_plots_the_recorded_sizes_below_the_cards_limit) {
  run(0, "--html report.html");
  const json curve = result()["sizing"]["curves"][0];
  std::vector<int> recorded;
  for (const json& point : curve["points"]) {
    if (point["recorded"]) recorded.push_back(point["value"]);
    EXPECT_EQ(point["bytes"] <= curve["room"], point["value"] <= curve["largest"]) << point;
  }
  EXPECT_EQ(json(recorded), read_json(file_)["recorded"]["sizes"]["n"]);
  EXPECT_THAT(read("report.html"),
              AllOf(HasSubstr("class=\"limit\""),
                    HasSubstr("<title>" + std::to_string(recorded[1]) + "</title></circle>")));
}

TEST_F(sized_case, fits_names_its_mistakes) {
  edit(R"("param": "n", "memory")", R"("param": "m", "memory")");
  EXPECT_THAT(run(2), HasSubstr("fits.param: undefined name \"m\""));
  edit(R"("params": {)", R"("params": {"m": 1, )");
  EXPECT_THAT(run(2), HasSubstr("memory does not depend on \"m\""));
}

double peak_of(const std::string& operations, gauge measure = gauge::allocated) {
  return measured(R"({"pool_allowance": "50%", "setup": [)" + operations + "]}")
      .figures[measure]
      .or_zero(number::peak);
}

TEST(several_blocks_of_one_name, are_freed_from_the_end_that_is_asked_for) {
  const std::string three =
      R"({"op": "repeat", "times": 3, "as": "i", "do": [{"op": "alloc", "name": "a", "bytes": "1 + i", "another": true}]})";
  const std::string probe = R"(, {"op": "alloc", "name": "probe", "bytes": 100})";
  const auto free_of = [](const std::string& which) {
    return R"(, {"op": "free", "name": "a", "which": ")" + which + "\"}";
  };
  EXPECT_EQ(peak_of(three + free_of("newest") + probe), 103);
  EXPECT_EQ(peak_of(three + free_of("oldest") + probe), 105);
  EXPECT_EQ(peak_of(three + free_of("oldest") + free_of("newest") + probe), 102);
  EXPECT_EQ(peak_of(three + free_of("all") + free_of("all") + probe), 100);
  EXPECT_EQ(
      peak_of(R"({"op": "range", "name": "r", "scoped": true, "do": [)" + three + "]}" + probe),
      100);
  EXPECT_THAT(complaint_about(R"({"setup": [)" + three + repeated(free_of("oldest"), 4) + "]}"),
              HasSubstr("is not live"));
}

TEST(pooled_arrays, take_their_pools_allowance_and_overhead_only_measured) {
  const std::string tensor =
      R"({"op": "alloc", "name": "t", "bytes": "100 MiB", "kind": "pooled"})";
  EXPECT_EQ(peak_of(tensor, gauge::pooled), 100 * mib);
  EXPECT_EQ(peak_of(tensor + R"(, {"op": "overhead", "bytes": "8 MiB"})"), 150 * mib);
  EXPECT_EQ(peak_of(tensor + R"(, {"op": "overhead", "bytes": "8 MiB"})", gauge::measured),
            158 * mib);
  EXPECT_THAT(complaint_about(R"({"setup": [)" + tensor +
                              R"(, {"op": "compute", "kernel": "fill", "arrays": ["t"]}]})"),
              HasSubstr("is pooled"));
}

TEST_F(sized_case, a_pooled_leak_is_one_fault_and_one_debt) {
  write(
      file_,
      R"({"pool_allowance": "15%", "step": [{"op": "alloc", "name": "loss", "bytes": "4 MiB", "kind": "pooled"}]})");
  expect_exit(0, "rm -r baselines");
  EXPECT_THAT(run(1), AllOf(HasSubstr("step   loss"), Not(HasSubstr("(the pool)"))));
  expect_exit(0, "vramledger update --device model --accept-debt=growth:step");
  run(0);
}

TEST(round_up_pow2_in_expressions, gives_the_next_power_of_two) {
  for (const auto& [value, power] :
       std::map<int, int>{{-3, 1}, {0, 1}, {1, 1}, {2, 2}, {3, 4}, {512, 512}, {513, 1024}})
    EXPECT_EQ(parse_constant("round_up_pow2(" + std::to_string(value) + ")"), power);
  EXPECT_THROW(parse_constant("round_up_pow2(4611686018427387905)"), value_error);
  EXPECT_THROW(parse_constant("round_up_pow2(1, 2)"), value_error);
}

TEST(round_up_in_expressions, gives_the_next_multiple) {
  for (const auto& [text, value] : std::map<std::string, int>{{"round_up(1, 512)", 512},
                                                              {"round_up(512, 512)", 512},
                                                              {"round_up(0, 3)", 0},
                                                              {"round_up(-5, 4)", -4}})
    EXPECT_EQ(parse_constant(text), value) << text;
  EXPECT_THROW(parse_constant("round_up(1, 0)"), value_error);
  EXPECT_THROW(parse_constant("round_up(9223372036854775807, 2)"), value_error);
}

}  // namespace
}  // namespace vramledger::test
