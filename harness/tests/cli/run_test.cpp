#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using run = sandbox;

TEST_F(run, heat_is_unknown_then_passes_then_fails_when_it_leaks) {
  write_heat();
  expect_exit(3, "vramledger run --json result.json");
  EXPECT_EQ(result()["verdict"], "unknown");
  expect_exit(0, "vramledger update");
  EXPECT_THAT(
      shell("vramledger run").out,
      AllOf(testing::StartsWith("device: model"),
            testing::EndsWith("\nPASS  heat  peak 256.03 MiB; a rise of 1 B would fail; "
                              "counted 256 MiB, measured 256 MiB, peak 260 MiB (predicted)\n")));
  EXPECT_EQ(result()["counted"], 268'435'456);

  write_heat(true);
  EXPECT_THAT(expect_exit(1, "vramledger run --json result.json"),
              HasSubstr("  growth  allocated grows 32 KiB a step (baseline 0): the card fills "
                        "after about 2.6 million steps\n"
                        "          step/halo   halo_buffer   40 blocks live, 1.25 MiB   "
                        "cases/heat.json: step[0].do[0]\n"));
  const json entry = result();
  EXPECT_EQ(entry["gauges"]["allocated"],
            json::parse(R"({"setup": 268435456, "peak": 269746176, "growth": 32768, "left": 1310720,
 "steady": 269451264})"));
  EXPECT_EQ(entry["gauges"]["pooled"]["peak"], nullptr);
  EXPECT_EQ(entry["device"]["profile"], "model-h100");
  EXPECT_EQ(entry["findings"][0]["range"], "step/halo");
  EXPECT_EQ(entry["findings"][0]["value"], 32768);
  EXPECT_EQ(range_of(entry, "step/halo")["peak"], 1'310'720);
}

TEST_F(run, an_uncounted_array_of_4_kib_fails_drift_and_a_counted_one_does_not) {
  write_heat();
  expect_exit(0, "vramledger update");
  write("cases/heat.json",
        replaced(read("cases/heat.json"), "\"setup\": [",
                 R"("setup": [{"op": "alloc", "name": "mask", "bytes": "4 KiB"},)"));
  EXPECT_THAT(expect_exit(1, "vramledger run"), AllOf(HasSubstr("drift   allocated is 4 KiB above"),
                                                      HasSubstr("setup   mask   4 KiB")));
  write("cases/heat.json",
        replaced(read("cases/heat.json"), "\"state\":", R"("mask": 4096, "state":)"));
  EXPECT_THAT(expect_exit(1, "vramledger run"), Not(HasSubstr("drift")));
}

TEST_F(run, a_bom_crlf_and_comments_change_nothing) {
  write_heat();
  expect_exit(0, "vramledger update && vramledger run --json clean.json");
  expect_exit(
      0,
      R"(sed -i '1s|^|\xef\xbb\xbf/* saved on Windows */|; s/$/\r/' cases/heat.json baselines/*/heat.json)");
  expect_exit(0, "vramledger run --json saved.json");
  EXPECT_EQ(read("saved.json"), read("clean.json"));
}

TEST_F(run, the_first_exit_code_that_applies_stands_for_all_cases) {
  write("skip.json", R"({"command": ["true"]})");
  write("pass.json", R"({"step": []})");
  write("unknown.json", R"({"step": []})");
  write("fail.json", R"({"step": [{"op": "assert", "that": 0}]})");
  write("bad.json", R"({"step": [{"op": "free", "name": "a"}]})");
  expect_exit(0, "vramledger update pass.json");
  expect_exit(77, "vramledger run skip.json");
  expect_exit(3, "vramledger run skip.json --strict");
  expect_exit(0, "vramledger run skip.json pass.json");
  expect_exit(3, "vramledger run skip.json pass.json unknown.json");
  expect_exit(1, "vramledger run fail.json pass.json unknown.json");
  expect_exit(2, "vramledger run fail.json bad.json --json result.json");
  expect_exit(2, "vramledger update unknown.json bad.json");
  EXPECT_FALSE(exists(path("result.json")));
  EXPECT_EQ(snapshot("baselines").size(), 2U);
}

TEST_F(run, bad_usage_is_exit_2) {
  write_heat();
  for (const char* arguments :
       {"", "jump", "run --nonsense", "run absent.json", "run --filter other", "run --set m=1",
        "run --set n", "run --device tpu", "run --device cuda:x", "run --device model:absent",
        "update --only exact", "update --accept-debt=budget:x", "exec -- true", "exec --name x",
        "exec --name x --counted lots -- true", "run cases $SOURCE/cases/heat.json"}) {
    EXPECT_NE(expect_exit(2, std::string("vramledger ") + arguments), "");
  }
  EXPECT_THAT(expect_exit(2, "vramledger jump"), HasSubstr("jump"));
  EXPECT_THAT(expect_exit(2, "vramledger"), HasSubstr("Examples:"));
  EXPECT_THAT(expect_exit(0, "vramledger update --help"), HasSubstr("Examples:"));
}

TEST_F(run, cuda_without_a_gpu_is_unknown_and_devices_says_why) {
  write_heat();
  EXPECT_THAT(expect_exit(3, "vramledger run --device cuda"), HasSubstr("there is no GPU"));
  expect_exit(3, "vramledger calibrate");
  EXPECT_THAT(expect_exit(0, "vramledger devices"), testing::StartsWith("no GPU: "));
  EXPECT_EQ(json::parse(shell("vramledger devices --json").out)["devices"], json::array());
}

TEST_F(run, a_damaged_baseline_is_never_an_empty_one) {
  write_heat();
  expect_exit(0, "vramledger update");
  const std::string file = "baselines/portable/heat.json";
  const std::string whole = read(file);
  for (const std::string& damaged :
       {std::string(), std::string("{}"), std::string(R"({"version": 1})"), whole.substr(0, 300),
        whole + '\0' + "x", replaced(whole, "\"version\": 2", "\"version\": 3"),
        replaced(whole, "\"peak\": 268468224", "\"peak\": null"),
        replaced(whole, "\"peak\": 268468224", "\"peak\": \"x\""),
        replaced(whole, "\"pinned\"", "\"pined\"")}) {
    write(file, damaged);
    EXPECT_THAT(expect_exit(2, "vramledger run"), HasSubstr(file));
    expect_exit(2, "vramledger update");
    EXPECT_EQ(read(file), damaged);
  }
  write(file, replaced(whole, "  \"steps\": 40,",
                       "<<<<<<< HEAD\n  \"steps\": 40,\n=======\n  \"steps\": 50,\n>>>>>>> other"));
  EXPECT_THAT(expect_exit(2, "vramledger run"), HasSubstr("merge-conflict markers"));
}

TEST_F(run, verbose_logs_each_operation_and_colour_is_for_terminals) {
  write_heat();
  const outcome logged = shell("vramledger run --verbose");
  EXPECT_THAT(logged.err,
              HasSubstr("cases/heat.json: step[0].do[0] (step 39): alloc halo_buffer 32 KiB\n"));
  EXPECT_THAT(logged.all, Not(HasSubstr("\x1b")));
  EXPECT_THAT(shell("TERM=xterm NO_COLOR= script -qc 'vramledger run' /dev/null").out,
              HasSubstr("\x1b[1;33mUNKNOWN"));
}

TEST_F(run, list_and_filter_know_variants) {
  write("cases/deep/a.json", R"({"params": {"n": 1}, "sweep": {"n": [1, 2]}, "step": []})");
  write("cases/ab.json", R"({"step": []})");
  EXPECT_EQ(shell("vramledger list").out, "ab\na[n=1]\na[n=2]\n");
  EXPECT_EQ(shell("vramledger list --filter a").out, "a[n=1]\na[n=2]\n");
  EXPECT_EQ(shell("vramledger list --filter 'a[n=2]' --filter '?b' cases").out, "ab\na[n=2]\n");
  EXPECT_EQ(json::parse(shell("vramledger list --set n=7 --json").out)["cases"][1]["name"],
            "a[n=7]");
}

TEST_F(run, a_case_larger_than_one_card_fits_another) {
  write_heat();
  EXPECT_THAT(expect_exit(3, "vramledger run --set n=80000"),
              AllOf(HasSubstr("out of memory"), HasSubstr("setup   u   1 block, 47.68 GiB")));
  expect_exit(0, "vramledger update --set n=80000 --device model:h200");
  write("card.json", replaced(contents_of(source_folder / "harness/profiles/h200.json"), "\"h200\"",
                              "\"mine\""));
  expect_exit(0,
              "vramledger update --set n=80000 --device model:card.json && test -f "
              "'baselines/model-mine/heat[n=80000].json'");
}

using fit = sandbox;

TEST_F(fit, gives_the_largest_value_within_a_budget_of_that_size) {
  write_heat();
  const outcome found = shell("vramledger fit cases/heat.json --param n --memory 10GiB --margin 0");
  const int size = std::stoi(found.out);
  EXPECT_EQ(found.out, std::to_string(size) + "\n");
  write("cases/heat.json",
        replaced(read("cases/heat.json"), "\"version\": 1,", R"("budget": "10 GiB",)"));
  expect_exit(0, "vramledger update --set n=" + std::to_string(size));
  expect_exit(1, "vramledger run --set n=" + std::to_string(size + 1));
  const outcome with_margin = shell("vramledger fit cases/heat.json --param n --memory 10GiB");
  EXPECT_LT(std::stoi(with_margin.out), size);
  EXPECT_THAT(with_margin.err, HasSubstr("margin of 2%"));
}

TEST_F(fit, says_when_nothing_or_everything_fits) {
  write("case.json", R"j({"params": {"n": 9, "idle": 1, "count": 8}, "steps": "count",
    "step": [{"op": "alloc", "name": "a", "bytes": "(n - 5) * 2 MiB"}, {"op": "free", "name": "a"}]})j");
  EXPECT_EQ(shell("vramledger fit case.json --param n --memory 618MiB --margin 0").out, "55\n");
  expect_exit(1, "vramledger fit case.json --param n --memory 100MiB");
  for (const std::string param : {"idle", "count", "absent"})
    expect_exit(2, "vramledger fit case.json --memory 1GiB --param " + param);
}

}  // namespace
}  // namespace vramledger::test
