// The graphs inside a graph's nodes: the bodies of conditional nodes, and children.
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

// Graph 0x70 is the one that is launched, 40 times. Nodes have handles from 0xa0.
class graph_bodies : public replayed {
 protected:
  static std::string launches_of(const std::string& building, const std::string& in_each_step) {
    std::string trace =
        building + "cuGraphInstantiateWithFlags 0 0xc 0x80 0x70\n" + "cuGraphDestroy 0 0xc 0x70\n";
    for (int step = 1; step <= 40; ++step)
      trace += "cuGraphLaunch 0 0xc 0x80\n" + replaced_number(in_each_step, step);
    return trace;
  }

  // How often a launch of the graph counts the kernel.
  int count_of(const std::string& kernel, const std::string& building) const {
    play(launches_of(building, ""), 3, "--step-kernel " + kernel);
    const json steps = result()["steps"];
    return steps.is_null() ? 0 : steps.get<int>() / 40;
  }

  static std::string captured_into(const std::string& graph, const std::string& calls) {
    return "cuStreamBeginCaptureToGraph 0 0xc 0x51 " + graph + "\n" + calls +
           "cuStreamEndCapture 0 0xc 0x51 null\n";
  }

  const std::string created_ = "cuGraphCreate 0 0xc 0x70\n";
  const std::string loop_ = created_ + "conditional-node 0x70 0xa0 0x71\n";
  const std::string child_ = "cuGraphCreate 0 0xc 0x60\nkernel-node relax 0x60\n";

 private:
  static std::string replaced_number(const std::string& calls, int step) {
    return fmt::format(fmt::runtime(calls), step * 512);
  }
};

TEST_F(graph_bodies, hold_the_step_of_a_leak_that_nothing_else_shows) {
  const std::string building = loop_ + "kernel-node relax 0x71\n";
  EXPECT_THAT(play(launches_of(building, "cuMemAlloc_v2 0 0xc {} 512\n"), 1),
              testing::AllOf(HasSubstr("40 steps, found by the kernel relax"),
                             HasSubstr("grows 512 B a step")));
  play(launches_of(building, "cuMemAlloc_v2 0 0xc {0} 512\ncuMemFree_v2 0 0xc {0}\n"), 0,
       "--update");
  EXPECT_EQ(gauge_named("plain_graphs")["peak"], 1);  // a body is the driver's to destroy
  EXPECT_EQ(gauge_named("plain_graphs")["left"], 0);
}

TEST_F(graph_bodies, count_however_they_are_filled) {
  EXPECT_EQ(count_of("relax", loop_ + captured_into("0x71", "launch relax 0x51\n")), 1);
  EXPECT_EQ(
      count_of("relax", loop_ + child_ + "cuGraphAddChildGraphNode 0 0xc 0xa1 0x71 0 0 0x60\n"), 1);
  EXPECT_EQ(
      count_of("relax", loop_ + "conditional-node 0x71 0xa1 0x72 0x73\nkernel-node relax 0x73\n"),
      1);
}

TEST_F(graph_bodies, count_when_their_node_is_added_in_the_middle_of_a_capture) {
  const std::string building =
      "cuStreamBeginCapture_v2 0 0xc 0x50\nlaunch decide 0x50\nconditional-node 0x70 0xa0 0x71\n" +
      captured_into("0x71", "launch relax 0x51\n") +
      "launch decide 0x50\ncuStreamEndCapture 0 0xc 0x50 0x70\n";
  EXPECT_EQ(count_of("relax", building), 1);
  EXPECT_EQ(count_of("decide", building), 2);
}

TEST_F(graph_bodies, of_one_node_count_a_kernel_as_the_branch_with_most_of_it) {
  const std::string branches = created_ +
                               "conditional-node 0x70 0xa0 0x71 0x72 0x73\n"
                               "kernel-node relax 0x71\nkernel-node relax 0x72\n"
                               "kernel-node relax 0x72\nkernel-node relax 0x73\n"
                               "kernel-node smooth 0x73\n";
  EXPECT_EQ(count_of("relax", branches), 2);
  EXPECT_EQ(count_of("smooth", branches), 1);
  EXPECT_EQ(
      count_of("relax", branches + "conditional-node 0x70 0xa1 0x74\nkernel-node relax 0x74\n"), 3);
}

TEST_F(graph_bodies, are_copied_with_their_graph_as_they_are_then) {
  const std::string original =
      "cuGraphCreate 0 0xc 0x60\nconditional-node 0x60 0xa0 0x61\nkernel-node relax 0x61\n";
  const std::string later = "kernel-node relax 0x61\ncuGraphDestroy 0 0xc 0x60\n";
  EXPECT_EQ(count_of("relax", original + "cuGraphClone 0 0xc 0x70 0x60\n" + later), 1);
  EXPECT_EQ(count_of("relax", original + created_ +
                                  "cuGraphAddChildGraphNode 0 0xc 0xa1 0x70 0 0 0x60\n" + later),
            1);
}

TEST_F(graph_bodies, of_child_nodes_count_what_is_added_to_them_later) {
  const std::string opened = "cuGraphChildGraphNodeGetGraph 0 0xc 0xa0 0x61\n";
  EXPECT_EQ(
      count_of("relax", created_ + child_ + "cuGraphAddChildGraphNode 0 0xc 0xa0 0x70 0 0 0x60\n" +
                            opened + "kernel-node relax 0x61\n" + opened),
      2);
  const std::string moved = "cuGraphAddNode_v2 0 0xc 0xa0 0x70 0 0 0 4 0 0x60 1\n";
  EXPECT_EQ(count_of("relax", created_ + child_ + moved + "kernel-node relax 0x60\n"), 2);
}

TEST_F(graph_bodies, go_with_their_node_and_leave_nothing_to_the_next_owner_of_their_handle) {
  const std::string building = loop_ + "kernel-node relax 0x71\nkernel-node relax 0x70 0xa1\n";
  const std::string reused = "cuGraphCreate 0 0xc 0x71\nkernel-node relax 0x71\n";
  EXPECT_EQ(count_of("relax", building + "cuGraphDestroyNode 0 0xc 0xa0\n" + reused), 1);
  EXPECT_EQ(count_of("relax", building + "cuGraphDestroyNode 0 0xc 0xa1\n"), 1);
  EXPECT_EQ(count_of("relax",
                     building + "cuGraphDestroy 0 0xc 0x70\n" + loop_ + "kernel-node relax 0x71\n"),
            1);
}

TEST_F(graph_bodies, of_a_failed_capture_are_not_those_of_the_next) {
  const std::string begun = "cuStreamBeginCapture_v2 0 0xc 0x50\n";
  const std::string failed = begun + "conditional-node 0x70 0xa0 0x71\nkernel-node relax 0x71\n" +
                             "cuStreamEndCapture 901 0xc 0x50 0\n";
  EXPECT_EQ(
      count_of("relax", failed + begun + "launch relax 0x50\ncuStreamEndCapture 0 0xc 0x50 0x70\n"),
      1);
}

// Today's drivers refuse such a graph. One that takes it must not hide the memory.
TEST_F(graph_bodies, that_allocate_count_at_the_launch) {
  play(launches_of(loop_ + captured_into("0x71", "cuMemAllocAsync 0 0xc 0x1000 64 0x51\n"), ""));
  EXPECT_EQ(gauge_named("allocated")["left"], 64);
}

}  // namespace
}  // namespace vramledger::test
