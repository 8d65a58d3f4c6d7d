// From symbols, stacks and source text to the name and the line that a person reads.
#include "common/known/function_names.hpp"
#include "common/support/text.hpp"
#include "measure/summary/initializer_lists.hpp"
#include "measure/summary/wrappers.hpp"
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::ElementsAre;

TEST(function_names, are_cut_to_what_a_person_reads) {
  EXPECT_EQ(readable_function_name("_ZN6clover8Buffer1DIdEC2ERNS_7contextEm"),
            "clover::Buffer1D::Buffer1D");
  EXPECT_EQ(readable_function_name("alloc<std::pair<int, long int> >"), "alloc");
  EXPECT_EQ(readable_function_name("_ZZ5solveiENKUlvE_clEv"), "solve::lambda");
  EXPECT_EQ(readable_function_name("_ZN5amrex13launch_globalILi256EZN_cut_short"),
            "amrex::launch_global");
  EXPECT_EQ(readable_function_name("__ocean_MOD_relax"), "relax");
  EXPECT_EQ(readable_kernel_name("_Z10halo_cellsPd$_omp_fn$0"), "halo_cells");
  EXPECT_EQ(
      readable_kernel_name("_ZN6clover17par_reduce_kernelIZ14calc_dt_kernelR7globalsiEUliE_EEvT_"),
      "calc_dt_kernel");
}

TEST(kernel_names, of_kokkos_are_those_of_its_functors_and_their_tags) {
  const auto name_of_launch = [](const std::string& driver) {
    return readable_kernel_name(
        "void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::" + driver +
        " >(Kokkos::Impl::" + driver + ")");
  };
  EXPECT_EQ(name_of_launch("ParallelFor<(anonymous namespace)::Kick, "
                           "Kokkos::RangePolicy<Kokkos::Cuda>, Kokkos::Cuda>"),
            "Kick");
  EXPECT_EQ(name_of_launch("ParallelFor<Force<List<Kokkos::CudaSpace> >, "
                           "Kokkos::RangePolicy<Force<List<Kokkos::CudaSpace> >::Half<true>, "
                           "Kokkos::IndexType<int> >, Kokkos::Cuda>"),
            "Force::Half");
  EXPECT_EQ(
      name_of_launch("ParallelReduce<Kokkos::Impl::CombinedFunctorReducer<Energy, "
                     "Kokkos::Sum<double>, void>, Kokkos::TeamPolicy<TagPair>, Kokkos::Cuda>"),
      "Energy::TagPair");
}

// Stacks are written innermost first, as "function:line", with an h after the line for a header.
class wrappers : public testing::Test {
 protected:
  static constexpr auto temporary = block_usage::lifetime::temporary;
  static constexpr auto stays = block_usage::lifetime::stays;
  static constexpr auto grows = block_usage::lifetime::grows;

  static std::vector<code_line> stack_of(const std::string& text) {
    std::vector<code_line> stack;
    for (const std::string& frame : split(text, ' ')) {
      const std::string function = frame.substr(0, frame.rfind(':'));
      stack.push_back({function, function, frame, frame.ends_with("h")});
    }
    return stack;
  }

  // That of the first stack.
  static std::string own_line_among(const std::vector<std::pair<std::string, block_usage>>& uses) {
    wrapper_finder finder;
    for (const auto& [text, usage] : uses) finder.add(stack_of(text), usage);
    const std::vector<code_line> first = stack_of(uses[0].first);
    return first[finder.first_own_line(first)].position;
  }
};

TEST_F(wrappers, are_skipped_with_their_helpers) {
  EXPECT_EQ(own_line_among({{"get:1 main:1", {8, stays}}, {"get:1 main:2", {8, stays}}}), "main:1");
  EXPECT_EQ(own_line_among({{"get:1 main:1", {8, grows}}, {"get:1 main:2", {8, temporary}}}),
            "main:1");
  EXPECT_EQ(own_line_among({{"raw:1 get:1 main:1", {8}}, {"raw:1 get:1 main:2", {16}}}), "main:1");
  EXPECT_EQ(own_line_among({{"Vec::Vec:1 main:1", {8}}, {"Vec::Vec:1 main:2", {8}}}), "main:1");
}

TEST_F(wrappers, in_a_header_need_no_second_caller) {
  EXPECT_EQ(own_line_among({{"alloc:1h Vec::Vec:2h solve:1 main:1", {8}}}), "solve:1");
  EXPECT_EQ(own_line_among({{"solve:1h Grid::Grid:2h main:1", {8}}}), "solve:1h");
}

TEST_F(wrappers, are_not_the_routines_that_only_have_several_callers) {
  EXPECT_EQ(own_line_among({{"halo:1 main:1", {8, grows}}, {"halo:1 main:2", {16, grows}}}),
            "halo:1");
  EXPECT_EQ(own_line_among({{"halo:1 main:1", {8}}, {"halo:1 main:2", {8}}}), "halo:1");
  EXPECT_EQ(own_line_among({{"stage:1 main:1", {8, grows}},
                            {"stage:2 main:1", {4}},
                            {"stage:1 main:2", {8}},
                            {"stage:2 main:2", {4}}}),
            "stage:1");
  EXPECT_EQ(own_line_among({{"allocate_state:1 main:1", {8, stays}}}), "allocate_state:1");
}

TEST(initializer_lists, tell_which_member_made_each_block_where_only_one_can_have) {
  const std::vector<initializer> list =
      initializers_at(split("grid::grid(int n, context& ctx)  // (the head)\n"
                            "    : n_(n), density(ctx, n),  /* a, b */\n"
                            "      temperature(ctx, n),\n"
                            "      velocity{ctx, 3 * f(n)}, stride(n + 1), step(0) {\n",
                            '\n'),
                      10);
  ASSERT_EQ(list.size(), 4);
  EXPECT_EQ(list[1].line, 12);
  EXPECT_EQ(list[1].text, "temperature(ctx, n)");
  EXPECT_THAT(match_initializers(list, {8, 8, 24, 4}), ElementsAre(0, 1, 2, 3));
  // The last block may be the velocity's or the stride's.
  EXPECT_THAT(match_initializers(list, {8, 8, 24}), ElementsAre(0, 1, std::nullopt));
  EXPECT_THAT(match_initializers(list, {8, 16, 24}), testing::Each(std::nullopt));
  for (const char* other :
       {"  temperature(ctx, n),", "grid::grid(int n) {", "grid(int n) : a(n", ""})
    EXPECT_THAT(initializers_at(split(other, '\n'), 1), testing::IsEmpty()) << other;
}

}  // namespace
}  // namespace vramledger::test
