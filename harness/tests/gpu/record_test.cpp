#include "gpu/gpu_sandbox.hpp"

namespace vramledger::test {
namespace {

using gpu_record = on_gpu;

TEST_F(gpu_record, two_params_predict_a_larger_run_until_a_field_is_added) {
  EXPECT_THAT(
      expect_exit(
          0, "vramledger record --name it --param n=64..512 --param m=1..6 -- species {n} {m}"),
      HasSubstr("all exact"));
  expect_exit(3, "vramledger exec --name large --json result.json -- species 4099 23");
  const json real = result()["gauges"];
  expect_exit(3, "vramledger run --device model --set n=4099 --set m=23 --json result.json");
  EXPECT_EQ(result()["gauges"]["allocated"]["peak"], real["allocated"]["peak"]);
  const double measured = real["measured"]["peak"];
  EXPECT_NEAR(result()["gauges"]["measured"]["peak"].get<double>(), measured, 0.005 * measured);

  expect_exit(0, "vramledger update --device model && vramledger run --device cuda --strict");
  EXPECT_THAT(expect_exit(1, "SALT=1 vramledger run --device cuda"), HasSubstr("cudaMalloc(&salt"));
}

}  // namespace
}  // namespace vramledger::test
