#include "gpu/gpu_sandbox.hpp"

namespace vramledger::test {
namespace {

using gpu_script = on_gpu;

TEST_F(gpu_script, heat_fails_when_it_leaks_or_drifts) {
  const std::string judge_heat = "vramledger run --device cuda --json result.json";
  write_heat();
  expect_exit(3, judge_heat);
  expect_exit(0, "vramledger update --device cuda");
  expect_exit(0, judge_heat + " --strict");
  EXPECT_EQ(result()["device"]["predicted"], false);

  write_heat(true);
  EXPECT_THAT(expect_exit(1, judge_heat), HasSubstr("halo_buffer"));
  EXPECT_EQ(finding_of(result(), "growth")["value"], 32768);
  EXPECT_EQ(finding_of(result(), "growth")["range"], "step/halo");

  write_heat();
  write("cases/heat.json",
        replaced(read("cases/heat.json"), "\"setup\": [",
                 R"("setup": [{"op": "alloc", "name": "extra", "bytes": 4096},)"));
  expect_exit(1, judge_heat);
  EXPECT_EQ(finding_of(result(), "drift")["value"], 4096);
}

TEST_F(gpu_script, a_script_and_the_watcher_agree) {
  write_heat();
  expect_exit(0, "vramledger update --device cuda --json script.json");
  expect_exit(3,
              "vramledger exec --name heat2 --step step --json result.json -- vramledger run "
              "--device cuda");
  const json script = read_json("script.json")["cases"][0];
  EXPECT_EQ(range_of(result(), "step/halo"), range_of(script, "step/halo"));
  json allocated = script["gauges"]["allocated"];
  allocated["step_peak"] = allocated["peak"];  // which only a program has
  EXPECT_EQ(result()["gauges"]["allocated"], allocated);
  // The watcher takes no device memory.
  EXPECT_EQ(result()["context"], script["context"]);
  EXPECT_EQ(result()["gauges"]["measured"]["peak"], script["gauges"]["measured"]["peak"]);
}

// It needs the whole card, so CTest runs it alone.
TEST_F(gpu_script, whole_card_runs_what_fit_gives_and_refuses_more) {
  expect_exit(0, "vramledger calibrate --output card.json");
  const std::string free =
      json::parse(shell("vramledger devices --json").out)["devices"][0]["free_memory"].dump();
  const auto fitted = [&](const std::string& margin) {
    return std::stoi(shell("vramledger fit $SOURCE/cases/codes/flow.json --device model:card.json "
                           "--param n --memory " +
                           free + margin)
                         .out);
  };
  const std::string update =
      "vramledger update $SOURCE/cases/codes/flow.json --device cuda --set n=";
  std::cout << expect_exit(0, update + std::to_string(fitted("")));
  const std::string refusal = expect_exit(1, update + std::to_string(fitted(" --margin 0") + 1));
  std::cout << refusal;
  EXPECT_THAT(refusal, testing::AllOf(HasSubstr("not started"), HasSubstr("is missing")));
}

}  // namespace
}  // namespace vramledger::test
