// Memory that graphs allocate, by each way into a graph.
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

class graph_paths : public replayed {
 protected:
  // The peak and what is left of `allocated` when graph 0x70 has run twice.
  std::pair<int, int> after_launches(const std::string& building) const {
    play("cuGraphCreate 0 0xc 0x70\n" + building +
         "cuGraphInstantiateWithFlags 0 0xc 0x80 0x70\npush launch\ncuGraphLaunch 0 0xc "
         "0x80\ncuGraphLaunch 0 0xc 0x80\npop\n");
    EXPECT_EQ(range_of(result(), "launch")["peak"], gauge_named("allocated")["peak"]);
    return {gauge_named("allocated")["peak"], gauge_named("allocated")["left"]};
  }

  // 64 bytes at 0x1000, on card 0.
  const std::string allocation_ = "1 1 0 0 0 0 0 0 0 0 0 0 0 64 0x1000\n";
  const std::string child_ =
      "cuGraphCreate 0 0xc 0x71\ncuGraphAddMemAllocNode 0 0xc 1 0x71 0 0 " + allocation_;
  const std::string free_node_ = "cuGraphAddMemFreeNode 0 0xc 2 0x70 0 0 0x1000\n";
};

// A node's parameters are its type (4 a child, 10 an allocation, 11 a free), a word, and its own.
TEST_F(graph_paths, both_versions_of_the_general_node_call_count) {
  for (const std::string add :
       {"cuGraphAddNode 0 0xc 1 0x70 0 0 ", "cuGraphAddNode_v2 0 0xc 1 0x70 0 0 0 "}) {
    const std::string allocates = add + "10 0 " + allocation_;
    EXPECT_EQ(after_launches(allocates), std::pair(64, 64)) << add;
    EXPECT_EQ(after_launches(allocates + add + "11 0 0x1000\n"), std::pair(64, 0)) << add;
    EXPECT_EQ(after_launches(child_ + add + "4 0 0x71\n"), std::pair(64, 64)) << add;
  }
}

TEST_F(graph_paths, a_child_graphs_allocations_count_and_its_parent_may_free_them) {
  const std::string nested =
      child_ + "cuGraphAddChildGraphNode 0 0xc 1 0x70 0 0 0x71\ncuGraphDestroy 0 0xc 0x71\n";
  EXPECT_EQ(after_launches(nested), std::pair(64, 64));
  EXPECT_EQ(after_launches(nested + free_node_), std::pair(64, 0));
}

TEST_F(graph_paths, a_child_that_is_moved_is_no_longer_the_programs_to_destroy) {
  for (const auto& [ownership, left] : {std::pair{"0", 2}, {"1", 1}}) {
    after_launches(child_ + "cuGraphAddNode_v2 0 0xc 1 0x70 0 0 0 4 0 0x71 " + ownership + "\n");
    EXPECT_EQ(gauge_named("plain_graphs")["left"], left);
  }
}

TEST_F(graph_paths, a_capture_into_a_graph_counts_whether_or_not_its_end_asks_for_the_graph) {
  for (const std::string returned : {"0x70", "null"}) {
    const std::string capture =
        "cuStreamBeginCaptureToGraph 0 0xc 0x50 0x70\ncuMemAllocAsync 0 0xc 0x1000 64 0x50\n"
        "cuStreamEndCapture 0 0xc 0x50 " +
        returned + "\n";
    EXPECT_EQ(after_launches(capture), std::pair(64, 64)) << returned;
    EXPECT_EQ(gauge_named("plain_graphs")["peak"], 1);
    EXPECT_EQ(after_launches(capture + free_node_), std::pair(64, 0)) << returned;
    play(capture + "cuMemAllocAsync 0 0xc 0x2000 5 0x50\n");
    EXPECT_EQ(gauge_named("allocated")["left"], 5) << returned;
  }
}

TEST_F(graph_paths, a_stream_joins_a_capture_by_its_event_but_not_by_an_external_one) {
  for (const auto& [flags, at_once] : {std::pair{"0", 0}, {"1", 64}}) {
    play(
        std::string("cuStreamBeginCapture_v2 0 0xc 0x50\ncuEventRecordWithFlags 0 0xc 0x60 0x50 ") +
        flags +
        "\ncuStreamWaitEvent 0 0xc 0x51 0x60\ncuMemAllocAsync 0 0xc 0x1000 64 "
        "0x51\ncuStreamEndCapture 0 0xc 0x50 0x70\n");
    EXPECT_EQ(gauge_named("allocated")["left"], at_once) << flags;
  }
}

}  // namespace
}  // namespace vramledger::test
