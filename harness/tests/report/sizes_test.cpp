// What fills the card, for scripts: on the screen and on the page.

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class script_sizes : public sandbox {
 protected:
  void write_solver(int fields = 3) const {
    write("cases/solver.json", R"({"params": {"n": 64}, "fits": {"param": "n"},
      "setup": [{"op": "alloc", "name": "state", "bytes": ")" +
                                   std::to_string(fields) + R"( * n * 1 MiB"},
                {"op": "alloc", "name": "mask", "bytes": "16 MiB"}],
      "step": [{"op": "range", "name": "solve", "do": [{"op": "alloc", "name": "work", "bytes": "n * 1 MiB"},
               {"op": "compute", "kernel": "fill", "arrays": ["work"], "stack": "4 KiB"}, {"op": "free", "name": "work"}]}],
      "teardown": [{"op": "free", "name": "state"}, {"op": "free", "name": "mask"}]})");
  }
};

TEST_F(script_sizes, are_printed_for_another_value_even_if_it_has_a_baseline) {
  write_solver();
  const auto has_sizes =
      AllOf(HasSubstr("peak 4.02 GiB of 79.18 GiB, in step 1, in the range step/solve"),
            ContainsRegex("3 GiB  75%  state .*\n +1 GiB  25%  work .*\n +16 MiB  <1%  mask"),
            HasSubstr("could save 792 MiB: the kernel fill has 4 KiB of local arrays"),
            ContainsRegex("is full at n = 19,[0-9]+, with these arrays the largest: state 5[0-9.]+ "
                          "GiB, 75%; work"));
  EXPECT_THAT(expect_exit(3, "vramledger run --set n=1024"), has_sizes);
  EXPECT_THAT(expect_exit(0, "vramledger update --set n=1024 && vramledger run --set n=1024"),
              has_sizes);
  EXPECT_THAT(expect_exit(0, "vramledger update --prune && vramledger run"),
              Not(HasSubstr("sizes")));
  EXPECT_THAT(expect_exit(0, "vramledger fit cases/solver.json --param n"),
              ContainsRegex("GiB  75%  state"));
}

TEST_F(script_sizes, are_of_the_arrays_in_a_pool_and_not_of_its_chunks) {
  write(
      "cases/pooled.json",
      R"({"pool_allowance": "25%", "setup": [{"op": "alloc", "name": "weights", "bytes": "80 MiB", "kind": "pooled"},
    {"op": "free", "name": "weights"}]})");
  EXPECT_THAT(expect_exit(3, "vramledger run"),
              AllOf(HasSubstr("80 MiB 100%  weights"), HasSubstr("20 MiB idle in the pool")));
}

TEST_F(script_sizes, lead_the_page_and_are_coloured_by_their_change) {
  write_solver();
  expect_exit(0, "vramledger update");
  write_solver(4);
  expect_exit(1, "vramledger run --html r.html");
  const std::string page = read("r.html");
  std::size_t earlier = 0;
  for (const char* part :
       {"Peak 336 MiB", "Memory over the run", "<span>0</span>", R"(class="mark)", ">40 steps<",
        R"(<p class="more much" title="state: 256 MiB (+64 MiB), 76%">)",
        R"(<p class="same" title="work: 64 MiB)", "Owners at the peak", ">76%<",
        R"(<details class="fold"><summary>Gauges and ranges)", "not from 0"}) {
    earlier = page.find(part, earlier);
    ASSERT_NE(earlier, std::string::npos) << part;
  }
  EXPECT_THAT(page, Not(HasSubstr(">role<")));
}

TEST_F(script_sizes, of_very_many_owners_make_a_small_page_and_still_add_up) {
  json arrays;
  for (int index = 0; index < 20'000; ++index)
    arrays.push_back(
        {{"op", "alloc"}, {"name", "array " + std::to_string(index)}, {"bytes", 512 + index}});
  write("cases/many.json", json{{"setup", arrays}}.dump());
  EXPECT_THAT(expect_exit(1, "vramledger run --html r.html --json result.json"),
              HasSubstr("19,992 more owners"));
  EXPECT_LT(read("r.html").size(), 100'000U);
  const json explained = result().at("explanation");
  double sum = 0;
  for (const json& stack : explained.at("stacks")) sum += stack.at("bytes").get<double>();
  EXPECT_EQ(sum, result()["gauges"]["allocated"]["peak"]);
  EXPECT_LT(explained.dump().size(), 300'000U);
}

}  // namespace
}  // namespace vramledger::test
