// Memory counts where it lies, whichever card is current.
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

class placed_memory : public replayed {
 protected:
  placed_memory() { variables_["STAND_IN_GPUS"] = "2"; }

  // Of `allocated` on each card, and of `pinned` on either.
  [[nodiscard]] std::vector<int> left() const {
    return {
        gauge_named("allocated", 0)["left"], gauge_named("allocated", 1)["left"],
        gauge_named("pinned", 0)["left"].get<int>() + gauge_named("pinned", 1)["left"].get<int>()};
  }
};

// Any two ranges and cards, since a fault in a table's keys shows only for some pairs.
TEST_F(placed_memory, each_card_has_its_own_figures_in_every_range) {
  std::string calls = second_card;
  for (int range = 1; range <= 12; ++range) {
    calls += fmt::format(
        "push {0}\ncuMemAlloc_v2 0 0xc {1}0 {1}\ncuMemAlloc_v2 0 0xd {1}1 {1}000\npop\n",
        lettered(range), range);
  }
  play(calls);
  const json entries = read_json("result.json")["cases"];
  for (int range = 1; range <= 12; ++range) {
    EXPECT_EQ(range_of(entries[0], lettered(range))["left"], range);
    EXPECT_EQ(range_of(entries[1], lettered(range))["left"], range * 1000);
  }
  EXPECT_THAT(left(), testing::ElementsAre(78, 78'000, 0));
}

TEST_F(placed_memory, a_pool_has_the_location_that_it_was_asked_for) {
  // A location is its type, 1 for a card and 2 for the host, with the ordinal in the upper half.
  for (const auto& [get_pool, expected] : std::map<std::string, std::vector<int>>{
           {"cuDeviceGetMemPool 0 0xc 0x90 0", {77, 0, 0}},
           {"cuDeviceGetMemPool 0 0xc 0x90 1", {0, 77, 0}},
           {"cuDeviceGetDefaultMemPool 0 0xc 0x90 1", {0, 77, 0}},
           {"cuMemGetDefaultMemPool 0 0xc 0x90 1 1", {77, 0, 0}},
           {"cuMemGetDefaultMemPool 0 0xc 0x90 2 1", {0, 0, 77}},
           {"cuMemGetMemPool 0 0xc 0x90 0x100000001 1", {0, 77, 0}},
           {"cuMemPoolCreate 0 0xc 0x90 1 2", {0, 0, 77}}}) {
    play(second_card + get_pool + "\ncuMemAllocFromPoolAsync 0 0xc 0x1000 77 0x90 0\n");
    EXPECT_EQ(left(), expected) << get_pool;
  }
}

TEST_F(placed_memory, a_hosts_pool_breaks_no_budget_and_a_cards_does) {
  const auto from_pool_at = [](const std::string& location) {
    return "cuMemGetDefaultMemPool 0 0xc 0x90 " + location +
           " 1\ncuMemAllocFromPoolAsync 0 0xc 0x1000 0x40000000 0x90 0\n";
  };
  play(from_pool_at("2"), 0, "--budget 1000MiB --update");
  EXPECT_THAT(play(from_pool_at("1"), 1, "--budget 1000MiB"), HasSubstr("over the budget"));
}

TEST_F(placed_memory, a_stream_allocates_on_its_own_card) {
  play(std::string(second_card) +
       "cuStreamCreate 0 0xd 0x50\ncuMemAllocAsync 0 0xc 0x1000 77 0x50\ncuMemAllocAsync 0 0xc "
       "0x2000 5 0\n");
  EXPECT_THAT(left(), testing::ElementsAre(5, 77, 0));
}

TEST_F(placed_memory, physical_memory_and_a_graphs_node_lie_where_they_say) {
  play(std::string(second_card) +
       "cuMemCreate 0 0xc 7 0x200000 1 0x100000001\n"
       "cuGraphAddMemAllocNode 0 0xc 1 0x70 0 0 1 0x100000001 0 0 0 0 0 0 0 0 0 0 0 9 0x1000\n"
       "cuGraphInstantiateWithFlags 0 0xc 0x80 0x70\ncuGraphLaunch 0 0xc 0x80\n");
  EXPECT_THAT(left(), testing::ElementsAre(0, 0x200000 + 9, 0));
}

}  // namespace
}  // namespace vramledger::test
