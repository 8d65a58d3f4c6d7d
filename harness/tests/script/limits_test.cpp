#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

class limit : public sandbox {
 protected:
  // Under caps on processor time and memory. Sanitizers reserve more addresses than any cap allows.
  void expect_refusal(const std::string& text, const std::string& message) const {
    write("case.json", text);
    const std::string caps = VRAMLEDGER_SANITIZED ? "" : "ulimit -t 30 -v 1500000; ";
    EXPECT_THAT(expect_exit(2, caps + "vramledger run case.json --device model"),
                testing::AllOf(HasSubstr("case.json"), HasSubstr(message)));
  }

  static std::string loop(const std::string& times, const std::string& body) {
    return R"({"op": "repeat", "times": )" + times + R"(, "as": "i", "do": [)" + body + "]}";
  }
};

TEST_F(limit, of_a_files_size) {
  expect_refusal(std::string(16 * mib + 1, ' '), "larger than the limit of 16 MiB");
  EXPECT_THAT(expect_exit(2, "vramledger run /dev/zero"), HasSubstr("larger than the limit"));
}

TEST_F(limit, of_nesting) {
  expect_refusal(std::string(1'000'000, '['), "deeper than 256");
  expect_refusal(R"({"counted": ")" + std::string(1'000'000, '(') + "\"}", "deeper than 256");
  std::string chain = R"({"step": [], "params": {"p5000": 1)";
  for (int link = 0; link < 5000; ++link)
    chain += ", \"p" + std::to_string(link) + "\": \"p" + std::to_string(link + 1) + "\"";
  expect_refusal(chain + "}}", "deeper than 256");
}

TEST_F(limit, of_operations) {
  expect_refusal(R"({"steps": 1e12, "step": []})", "past the limit of 100000000");
  expect_refusal(R"({"setup": [)" + loop("9000000000000000000", "") + "]}",
                 "limit of 100000000 operations");
  expect_refusal(R"({"step": [)" + loop("100000", loop("100000", "")) + "]}",
                 "limit of 100000000 operations");
  std::string doubling =
      R"({"setup": [{"op": "call", "name": "f0"}], "define": {"f100": {"do": []})";
  for (int level = 0; level < 100; ++level) {
    const std::string call = R"({"op": "call", "name": "f)" + std::to_string(level + 1) + "\"}";
    doubling += ", \"f" + std::to_string(level) + R"(": {"do": [)";
    doubling.append(call).append(", ").append(call).append("]}");
  }
  expect_refusal(doubling + "}}", "limit of 100000000 operations");
}

TEST_F(limit, of_a_sweep) {
  const std::string values = "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]";
  expect_refusal(R"({"params": {"a": 1, "b": 1, "c": 1, "d": 1}, "step": [], "sweep": {"a": )" +
                     values + ", \"b\": " + values + ", \"c\": " + values + ", \"d\": " + values +
                     "}}",
                 "limit of 4096 cases");
}

TEST_F(limit, of_ranges_and_live_blocks) {
  expect_refusal(
      R"({"setup": [)" + loop("1000000", R"({"op": "range", "name": "r{i}", "do": []})") + "]}",
      "limit of 8192 ranges");
  expect_refusal(
      R"({"setup": [)" + loop("50000000", R"({"op": "alloc", "name": "a", "bytes": 1})") + "]}",
      "limit of 2000000 blocks");
  expect_refusal(R"({"setup": [{"op": "alloc", "name": "a", "bytes": 1, "fields": 1e9}]})",
                 "past the limit of 65536");
}

TEST_F(limit, a_case_that_runs_too_long_is_ended_and_the_others_still_run) {
  write("cases/a.json", R"({"timeout": 0.05, "setup": [)" + loop("90000000", "") + "]}");
  write("cases/b.json", R"({"step": []})");
  expect_exit(0, "vramledger update cases/b.json");
  EXPECT_THAT(expect_exit(3, "vramledger run"),
              testing::AllOf(HasSubstr("timed out after 0.05 s"), HasSubstr("PASS  b")));
}

}  // namespace
}  // namespace vramledger::test
