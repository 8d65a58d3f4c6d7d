// The watcher's core, with no injection: events in, figures and ledger files out.
#include "watch/core/watcher.hpp"

#include <random>
#include <set>

#include "ledger/file/reader.hpp"
#include "ledger/private_ledger.hpp"
#include "measure/summary/summary.hpp"
#include "support/model_run.hpp"
#include "watch/stacks/unwinder.hpp"

namespace vramledger::test {
namespace {

class watcher_core : public testing::Test {
 protected:
  void start(watch_settings settings = {}) {
    core_ = std::make_unique<watcher>(std::move(settings));
  }
  void SetUp() override { start(); }

  void emit(const event& what) { intake(*core_, *thread_).emit(what); }

  void take(std::uint64_t address, std::int64_t bytes, std::string_view name = "") {
    emit(events::acquire{.key = {address}, .bytes = bytes, .origin = {.name = name}});
  }

  [[nodiscard]] measurement figures() const {
    return summarize(core_->tables().ledger, core_->tables().ranges, 0);
  }

  // "RANGE:NAME" of each owner, with what it has left.
  [[nodiscard]] std::map<std::string, double> owners() const {
    std::map<std::string, double> left;
    for (const block_group& group : figures().blocks) {
      if (group.bytes[number::left] > 0)
        left[group.range + ":" + group.name] += *group.bytes[number::left];
    }
    return left;
  }

  [[nodiscard]] std::vector<std::string> faults() const {
    measured_run whole;
    add_shortage_faults(whole, core_->tables().ledger.ran_out);
    return whole.faults;
  }

  std::unique_ptr<watcher> core_;
  std::shared_ptr<watched_thread> thread_ = std::make_shared<watched_thread>();
};

using testing::Pair;

class listening_sink final : public event_sink {
 public:
  void take(const event& what) override {
    kinds.push_back(what.index());
    if (const auto* taken = std::get_if<events::acquire>(&what)) latest = *taken;
  }

  std::vector<std::size_t> kinds;
  events::acquire latest;
};

TEST_F(watcher_core, a_sink_gets_completed_events_while_it_is_attached) {
  listening_sink sink;
  emit(events::range_begin{"outer"});
  core_->attach(sink);
  thread_->device = 2;
  take(1, 8);
  emit(events::launch{"triad"});
  EXPECT_TRUE(core_->detach(sink));
  take(2, 8);

  EXPECT_THAT(sink.kinds, testing::ElementsAre(event(events::acquire{}).index(),
                                               event(events::launch{}).index()));
  EXPECT_EQ(sink.latest.device, 2);
  EXPECT_EQ(core_->tables().ranges.path_of(sink.latest.origin.position.range), "outer");
  EXPECT_NE(sink.latest.origin.stack, no_stack);
}

TEST_F(watcher_core, a_step_inside_a_step_is_none_and_marks_give_way_to_a_named_range) {
  start({.step = {.range = "step"}});
  for (int step = 0; step < 3; ++step) {
    for (const event& each : std::initializer_list<event>{
             events::step::begins, events::range_begin{"step"}, events::range_begin{"step"},
             events::range_end{}, events::range_end{}, events::step::ends})
      emit(each);
  }
  take(1, 8);
  EXPECT_EQ(figures().steps, 3);
}

TEST_F(watcher_core, a_label_finds_its_block_by_any_address_in_it_or_in_its_mapping) {
  const block_key physical{1, id_space::physical};
  take(0x1000, 0x100);
  emit(events::acquire{.key = physical, .bytes = 0x200});
  emit(events::mapping{0x8000, 0x200, physical});
  emit(events::label{0x10ff, "plain"});
  emit(events::label{0x81ff, "mapped"});
  take(0x2000, 0x10);
  emit(events::label{0x2001, "later"});

  for (const std::uint64_t outside : {0xfff, 0x1100, 0x8200})
    emit(events::label{outside, "missed"});
  emit(events::mapping{0x8000});
  emit(events::label{0x8000, "unmapped"});
  EXPECT_THAT(owners(), testing::ElementsAre(Pair(":later", 0x10), Pair(":mapped", 0x200),
                                             Pair(":plain", 0x100)));
}

TEST_F(watcher_core, labels_with_a_counter_are_one_owner_from_the_point_where_they_prove_to_be) {
  for (int block = 1; block <= 1000; ++block) take(block, 1, "tensor " + std::to_string(block));
  EXPECT_EQ(owners().size(), limits::family_members + 1);
  EXPECT_EQ(owners().at(":tensor *"), 1000 - limits::family_members);
}

TEST_F(watcher_core, a_full_table_of_accounts_keeps_the_totals_and_is_a_fault) {
  const int blocks = limits::accounts + 10;
  for (int block = 1; block <= blocks; ++block) {
    take(block, 1, lettered(block));
    if (block == blocks / 2) {
      EXPECT_THAT(faults(), testing::IsEmpty());
    }
  }
  EXPECT_THAT(faults(), testing::ElementsAre(HasSubstr("count in the totals alone")));
  EXPECT_EQ(figures()[gauge::allocated][number::left], blocks);
}

TEST(ledger_tables, have_room_for_a_block_in_every_range) {
  private_ledger own;
  for (std::uint64_t row = 1; row < limits::ranges; ++row) {
    const range_id range = own.ranges.enter(root_range, lettered(static_cast<int>(row))).range;
    own.sink.take(events::acquire{
        .key = {row}, .backed = backing::granules, .origin = {.position = {range}}});
  }
  EXPECT_EQ(own.range_rows->nodes.size(), limits::ranges);
  EXPECT_EQ(own.state->ran_out.of_accounts, 0);
}

TEST_F(watcher_core, a_full_table_of_names_keeps_the_totals_and_is_a_fault) {
  const int blocks = limits::text_bytes / 4000 + 10;
  for (int block = 1; block <= blocks; ++block)
    take(block, 1, lettered(block) + std::string(4000, 'x'));
  EXPECT_THAT(faults(), testing::ElementsAre(HasSubstr("4 MiB of names")));
  EXPECT_EQ(figures()[gauge::allocated][number::left], blocks);
}

class recorded_watcher : public watcher_core {
 protected:
  void SetUp() override { start({.folder = folder_.path()}); }
  [[nodiscard]] std::filesystem::path file() const {
    return *std::filesystem::directory_iterator(folder_.path());
  }

  temporary_folder folder_;
};

TEST_F(recorded_watcher, takes_space_only_for_what_it_uses) {
  emit(events::range_begin{"start"});
  EXPECT_LT(file_size(file()), mib);
}

TEST_F(recorded_watcher, is_read_as_a_copy_that_a_surviving_process_cannot_change) {
  take(1, 8);
  const mapped<process_tables> copy = read_ledger_file(file());
  ASSERT_NE(copy, nullptr);
  for (int block = 2; block < 1000; ++block) {
    emit(events::range_begin{lettered(block)});
    take(block, 8);
    emit(events::range_end{});
  }
  EXPECT_EQ(summarize(copy->ledger, copy->ranges, 0)[gauge::allocated][number::left], 8);
  const mapped<process_tables> later = read_ledger_file(file());
  EXPECT_EQ(summarize(later->ledger, later->ranges, 0)[gauge::allocated][number::left], 999 * 8);
}

TEST_F(recorded_watcher, is_refused_if_an_index_is_out_of_bounds_or_the_file_is_cut) {
  take(1, 8);
  const temporary_folder other;
  const std::string whole = contents_of(file());
  write_file(other.path() / "cut", whole.substr(0, whole.size() - file_chunk_bytes));
  EXPECT_EQ(read_ledger_file(other.path() / "cut"), nullptr);

  ASSERT_NE(read_ledger_file(file()), nullptr);
  const_cast<process_tables&>(core_->tables()).ledger.accounts.rows().back().range = 1;
  EXPECT_EQ(read_ledger_file(file()), nullptr);
}

// The three lines are alike in size, range and depth, and take turns in no order.
TEST_F(watcher_core, every_block_gets_its_true_stack_however_rare_its_line_is) {
  listening_sink sink;
  core_->attach(sink);
  std::mt19937 random(1);
  std::array<std::set<stack_id>, 3> stacks_by_line;
  for (std::uint64_t block = 1; block <= 20'000; ++block) {
    const std::size_t line = block % 7001 == 0 ? 2 : random() % 2;
    if (line == 0) take(block, 8);
    if (line == 1) take(block, 8);
    if (line == 2) take(block, 8);
    stacks_by_line[line].insert(sink.latest.origin.stack);
  }
  using stacks = std::set<stack_id>;
  EXPECT_THAT(stacks_by_line, testing::UnorderedElementsAre(stacks{1}, stacks{2}, stacks{3}));
}

TEST(stack_cache, knows_a_stack_again_without_unwinding_and_no_other) {
  stack_cache cache;
  int unwound = 0;
  const auto stack_here = [&] {
    const void* frame = __builtin_frame_address(0);
    if (const stored_stack* known = cache.recognise(frame)) return known->stack;
    cache.remember(frame, unwind_from(frame).slots.value(), {static_cast<stack_id>(++unwound)});
    return static_cast<stack_id>(unwound);
  };
  for (int round = 0; round < 100; ++round) {
    const std::array found{stack_here(), stack_here()};
    ASSERT_THAT(found, testing::ElementsAre(1, 2));
  }
}

}  // namespace
}  // namespace vramledger::test
