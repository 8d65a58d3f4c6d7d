#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::ElementsAre;

figure range_figure(const measured_run& result, const std::string& path, number which) {
  const auto found = std::ranges::find(result.figures.ranges, path, &range_figures::path);
  return found == result.figures.ranges.end() ? std::nullopt
                                              : figures_of(found->gauges, gauge::allocated)[which];
}

TEST(scripts, each_kind_has_its_gauge_and_the_default_count_is_device_and_managed) {
  const measured_run result = measured(R"({"setup": [
    {"op": "alloc", "name": "a", "bytes": 1}, {"op": "alloc", "name": "b", "bytes": 10, "kind": "async"},
    {"op": "alloc", "name": "c", "bytes": 100, "kind": "vmm"}, {"op": "alloc", "name": "d", "bytes": 1000, "kind": "pinned"},
    {"op": "alloc", "name": "e", "bytes": 10000, "kind": "managed"}, {"op": "alloc", "name": "f", "bytes": 0},
    {"op": "alloc", "name": "g", "bytes": 7, "counted": false}]})");
  EXPECT_EQ(result.figures[gauge::allocated][number::setup], 118);
  EXPECT_EQ(result.figures[gauge::pinned][number::setup], 1000);
  EXPECT_EQ(result.figures[gauge::managed][number::setup], 10'000);
  EXPECT_EQ(result.figures[gauge::measured][number::setup], 36 * mib);
  EXPECT_EQ(result.figures[gauge::allocated][number::growth], std::nullopt);
  EXPECT_FALSE(result.figures[gauge::pooled].known());
  EXPECT_EQ(result.asked.counted, 10'111);
}

TEST(scripts, a_deep_copy_has_its_fields_and_a_table_that_is_a_term_of_its_own) {
  const measured_run result =
      measured(R"({"params": {"m": "n + 1", "n": 2}, "shapes": {"box": ["n", "m"]},
    "setup": [{"op": "map", "name": "q", "shape": "box", "type": "c128", "fields": 5}]})");
  EXPECT_THAT(result.asked.counted_terms,
              ElementsAre(testing::Pair("pointer tables", 40), testing::Pair("q", 5 * 96)));
}

TEST(scripts, a_map_is_counted_by_reference) {
  const std::string twice =
      R"({"setup": [{"op": "map", "name": "u", "bytes": 8}, {"op": "map", "name": "u"}, {"op": "unmap", "name": "u"}], "teardown": [MORE]})";
  EXPECT_EQ(measured(replaced(twice, "MORE", "")).figures[gauge::allocated][number::left], 8);
  EXPECT_EQ(measured(replaced(twice, "MORE", R"({"op": "unmap", "name": "u"})"))
                .figures[gauge::allocated][number::left],
            0);
}

TEST(scripts, after_a_swap_each_name_keeps_its_range_and_map_count) {
  const measured_run result = measured(R"({"setup": [
    {"op": "range", "name": "one", "do": [{"op": "map", "name": "a", "bytes": 64}]},
    {"op": "range", "name": "two", "do": [{"op": "alloc", "name": "b", "bytes": 64, "kind": "async"}]},
    {"op": "swap", "names": ["a", "b"]}, {"op": "unmap", "name": "a"}]})");
  EXPECT_EQ(range_figure(result, "setup/one", number::left), 0);
  EXPECT_EQ(range_figure(result, "setup/two", number::left), 64);
  EXPECT_EQ(result.figures[gauge::measured][number::left], 2 * mib);  // the pool's block went
}

TEST(scripts, calls_pass_numbers_and_names_and_may_recurse) {
  const measured_run result = measured(R"({"params": {"n": 100}, "define": {
    "levels": {"params": ["grid", "size"], "do": [
      {"op": "alloc", "name": "{grid}_{size}", "bytes": "size"},
      {"op": "compute", "kernel": "fill", "arrays": ["grid"]},
      {"op": "call", "name": "levels", "with": {"grid": "grid", "size": "size / 2"}, "if": "size > 25"}]}},
    "setup": [{"op": "alloc", "name": "p", "bytes": 0}, {"op": "call", "name": "levels", "with": {"grid": "p", "size": "n"}}],
    "teardown": [{"op": "free", "name": "p_50"}]})");
  EXPECT_EQ(result.figures[gauge::allocated][number::peak], 175);
  EXPECT_EQ(result.figures[gauge::allocated][number::left], 125);
}

TEST(scripts, a_renamed_step_has_one_outer_range) {
  const measured_run result =
      measured(R"({"phases": {"step": "MARCH/TIMESTEP"}, "steps": 12, "step": []})");
  ASSERT_EQ(result.figures.ranges.size(), 2U);
  EXPECT_EQ(result.figures.ranges[0].calls, 1);
  EXPECT_EQ(result.figures.ranges[1].path, "MARCH/TIMESTEP");
  EXPECT_EQ(result.figures.ranges[1].calls, 12);
}

TEST(scripts, sweeps_and_settings_name_their_variants) {
  const case_file file(
      {"dir/flow.json",
       R"({"params": {"n": 1, "m": 1, "k": 1}, "sweep": {"n": [256, "1 KiB"], "m": [2]}, "step": []})"});
  const auto names = [&](const param_values& settings) {
    std::vector<std::string> all;
    for (const param_values& variant : file.variants(settings))
      all.push_back(file.name_of_variant(variant));
    return all;
  };
  EXPECT_THAT(names({}), ElementsAre("flow[m=2,n=256]", "flow[m=2,n=1024]"));
  EXPECT_THAT(names({{"n", 5}, {"k", 3}, {"other", 1}}), ElementsAre("flow[k=3,m=2,n=5]"));
}

TEST(scripts, assertions_read_gauges_and_fail_once) {
  const std::string text =
      R"({"step": [{"op": "alloc", "name": "a", "bytes": 1}, {"op": "prohibit", "that": "WHAT > 30", "message": "too many"}]})";
  const judgement broken = before_checks(measured(replaced(text, "WHAT", "allocated")));
  EXPECT_THAT(raised_in(broken), ElementsAre("assert - step"));
  EXPECT_THAT(broken.findings.at(0).suspects.at(0).place, HasSubstr("step[1] (step 30)"));
  EXPECT_TRUE(measured(replaced(text, "WHAT", "pinned")).broken_assertions.empty());
  EXPECT_THAT(measured(replaced(text, "WHAT", "pooled")).faults,
              ElementsAre(HasSubstr("reads pooled, which is unknown")));
}

TEST(scripts, a_guarded_fault_is_none) {
  EXPECT_EQ(
      complaint_about(
          R"({"params": {"n": 0}, "setup": [{"op": "alloc", "name": "a", "bytes": "1 / n", "if": "n > 0"}]})"),
      "no complaint");
}

TEST(scripts, bad_input_names_the_place_and_the_remedy) {
  const auto setup = [](const std::string& operations) {
    return R"({"params": {"count": 4}, "setup": [)" + operations + "]}";
  };
  const std::string a = R"({"op": "alloc", "name": "a", "bytes": 8}, )";
  const std::vector<std::pair<std::string, std::string>> known{
      {"{\n\"setup\": [,]}", "case.json: parse error at line 2"},
      {"", "case.json: parse error"},
      {"[]", "case.json: expected an object"},
      {"{}", "nothing to run"},
      {R"({"version": 3, "future": 1})",
       "version: format version 3 is newer than this program's 2. Upgrade"},
      {R"({"version": 1, "command": ["a", "b"], "ignore_argument": "b"})", "Write \"version\": 2"},
      {R"({"stepz": 4})", "stepz: unknown key \"stepz\". Change it to \"step"},
      {R"({"setup": [{"op": "free", "name": "a", "name": "b"}]})",
       "setup[0].name: the key \"name\" is repeated"},
      {R"({"params": {"a": "b", "b": "a"}, "setup": []})", "depends on itself"},
      {R"({"sweep": {"n": [1]}, "setup": []})", "sweep.n: undefined name"},
      {R"({"command": ["x"], "setup": []})", "setup: \"setup\" is for scripts"},
      {R"({"tolerance": {"alocated": 0}, "setup": []})", "Change it to \"allocated\""},
      {R"({"SETUP": []})", "Change it to \"setup\""},
      {R"({"budget": "80gb", "setup": []})", "Change it to \"GB\""},
      {R"({"budget": "80G", "setup": []})", "Change it to \"GB\""},
      {R"({"params": {"n": 1}, "budget": "m", "setup": []})", "Use one of: n"},
      {R"({"steps": -1, "step": []})", "steps: the count is negative"},
      {R"({"counted": "1 - 2", "step": []})", "counted: the size is negative"},
      {setup(R"({"op": "aloc"})"),
       "setup[0].op: unknown operation \"aloc\". Change it to \"alloc\""},
      {setup(R"({"op": "alloc", "name": "a", "bytes": "cuont"})"),
       "setup[0].bytes: undefined name \"cuont\" in \"cuont\". Change it to \"count\""},
      {setup(R"({"op": "alloc", "name": "a", "bytes": "step"})"), "Use it in the step phase only"},
      {setup(R"({"op": "alloc", "name": "a", "bytes": -8})"), "setup[0]: the size is negative"},
      {setup(R"({"op": "alloc", "name": "a", "shape": [-2, -2], "type": "u8"})"),
       "setup[0]: the size is negative"},
      {setup(R"({"op": "alloc", "name": "a", "bytes": 1.5})"),
       "setup[0].bytes: expected a whole number"},
      {setup(R"({"op": "alloc", "name": "a", "bytes": 18446744073709551615})"), "overflow"},
      {setup(R"({"op": "alloc", "name": "a", "shape": ["4 GiB", "4 GiB"], "type": "f64"})"),
       "setup[0]: overflow"},
      {setup(R"j({"op": "alloc", "name": "a", "bytes": "1 / (count - 4)"})j"),
       "setup[0]: division by zero"},
      {setup(R"({"op": "alloc", "name": "a"})"), "has no size"},
      {setup(a + R"({"op": "free", "name": "a"}, {"op": "free", "name": "a"})"),
       "setup[2]: \"a\" is not live"},
      {setup(a + R"({"op": "unmap", "name": "a"})"), "Use free"},
      {setup(a + R"({"op": "prefer_gpu", "name": "a"})"), "is not managed"},
      {setup(a + R"({"op": "compute", "kernel": "triad", "arrays": ["a"]})"),
       "an output and two inputs"},
      {setup(a +
             R"({"op": "alloc", "name": "b", "bytes": 9}, {"op": "swap", "names": ["a", "b"]})"),
       "differ in size"},
      {setup(R"({"op": "destroy", "name": "s"})"), "already destroyed"},
      {setup(R"({"op": "call", "name": "nothing"})"), "undefined name \"nothing\""},
      {R"({"define": {"f": {"do": [{"op": "call", "name": "f"}]}}, "setup": [{"op": "call", "name": "f"}]})",
       "deeper than 256"},
      {R"({"step": [{"op": "alloc", "name": "a", "bytes": "30 - step"}]})",
       "step[0] (step 31): the size is negative"}};
  for (const auto& [text, complaint] : known)
    EXPECT_THAT(complaint_about(text), HasSubstr(complaint)) << text;
}

}  // namespace
}  // namespace vramledger::test
