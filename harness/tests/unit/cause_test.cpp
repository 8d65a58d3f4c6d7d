#include "gate/cause_json.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

cause_id cause_in(const json& object) {
  return read_cause(json_node::parse(object.dump(), "baseline.json"));
}

TEST(cause, is_read_as_it_was_written) {
  for (const cause_id& cause :
       {cause_id{gauge::allocated, std::nullopt, "step/a:b:idle pool"},
        cause_id{gauge::measured, block_role::imported, "std::sort"},
        cause_id{gauge::measured, block_role::driver, ""}, cause_in_range(gauge::measured, "step"),
        cause_id{.owner = "expect"}}) {
    vramledger::json written;
    write_cause(written, cause);
    EXPECT_EQ(cause_in(json::parse(written.dump())), cause) << written;
  }
}

TEST(cause, is_matched_by_its_role_however_the_title_is_worded) {
  const block_group stacks{
      .range = "step", .name = "reworded", .measure = gauge::measured, .role = block_role::driver};
  EXPECT_EQ(cause_in({{"cause", "measured:step:worded otherwise"}, {"cause_role", "driver"}}),
            cause_of(stacks));
  EXPECT_NE(cause_in({{"cause", "measured:step:reworded"}, {"cause_role", "rounding"}}),
            cause_of(stacks));
  // As the first release stored it.
  EXPECT_EQ(cause_in({{"cause", "measured:step:kernel stacks, modules, streams"}}),
            cause_of(stacks));
}

}  // namespace
}  // namespace vramledger::test
