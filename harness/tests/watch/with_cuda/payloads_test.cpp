// Ranges whose names are only in a payload of NVTX's extension.
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

class nvtx_payloads : public sandbox {
 protected:
  void SetUp() override {
    if (!exists(program_folder / "nvtx_payload_forms"))
      GTEST_SKIP() << "the toolkit's NVTX has no payloads";
  }

  // How often each range was entered.
  std::map<std::string, int> ranges_of(const std::string& mode) const {
    EXPECT_THAT(expect_exit(3,
                            "vramledger exec --name it --json result.json -- sh -c "
                            "'nvtx_payload_forms " +
                                mode + " && echo finished'"),
                HasSubstr("finished\n"));
    const json entry = result();
    std::map<std::string, int> calls;
    for (const json& range : entry["ranges"]) calls[range["path"]] = range["calls"];
    return calls;
  }

  static constexpr int kinds_of_call = 4;  // by which each payload begins a range
};

TEST_F(nvtx_payloads, name_their_ranges_in_every_layout_and_by_every_call) {
  std::map<std::string, int> expected{{"macro", 1},
                                      {"attribute", 1},
                                      {"last", 1},
                                      {"types", 1},
                                      {"types/in place", 27 * kinds_of_call}};
  for (const char* name :
       {"fixed",        "terminated", "characters",   "utf16 \U0001f600", "utf32 \u4e16",
        "no schema",    "no size",    "length first", "length second",    "length after",
        "length apart", "in another", "pointed",      "from base",        "from here",
        "aligned",      "packed",     "after arrays", "after a matrix",   "after a struct",
        "nested"})
    expected[name] = kinds_of_call;
  EXPECT_EQ(ranges_of("forms"), expected);
}

TEST_F(nvtx_payloads, that_are_malformed_are_read_no_further_than_they_go) {
  const std::map<std::string, int> expected{
      {"cut", 7 * kinds_of_call}, {"refused", 14 * kinds_of_call}, {"last", 1}};
  EXPECT_EQ(ranges_of("malformed"), expected);
}

TEST_F(nvtx_payloads, that_are_drawn_by_chance_do_no_harm) {
  const std::map<std::string, int> ranges = ranges_of("drawn");
  EXPECT_THAT(ranges, testing::Contains(testing::Pair("last", 1)));
  // So messages were reached. Which ones depends on the order in which a compiler draws.
  EXPECT_THAT(ranges, testing::Contains(testing::Key(testing::StartsWith("let"))));
}

}  // namespace
}  // namespace vramledger::test
