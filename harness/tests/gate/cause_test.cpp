#include "gate/baselines/baseline_store.hpp"
#include "gate/formats/file_keys.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

cause_id cause_in(const json& object) {
  return from_json<cause_id>(json_node::parse(object.dump(), "baseline.json"));
}

TEST(cause, is_read_as_it_was_written) {
  for (const cause_id& cause :
       {cause_id{gauge::allocated, std::nullopt, "step/a:b:idle pool"},
        cause_id{gauge::measured, block_role::imported, "std::sort"},
        cause_id{gauge::measured, block_role::driver, ""}, cause_in_range(gauge::measured, "step"),
        cause_id{.owner = "expect"}}) {
    const vramledger::json written = as_json(cause);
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
}

TEST(cause, of_the_first_release_gets_its_role_from_its_title) {
  json old = json::parse(contents_of(
      source_folder / "harness/tests/fixtures/version-1/baselines/stand-in/hydro.json"));
  old["debt"].push_back({{"check", "growth"},
                         {"gauge", "measured"},
                         {"range", "step"},
                         {"value", 1},
                         {"reason", ""},
                         {"cause", "measured:step:kernel stacks, modules, streams"}});
  EXPECT_EQ(parse_baseline(old.dump(), "hydro.json").debt.at(0).cause,
            (cause_id{gauge::measured, block_role::driver, "step"}));
}

}  // namespace
}  // namespace vramledger::test
