// A run's explanation against a reference that keeps every moment.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "ledger/private_ledger.hpp"
#include "measure/explain/explain.hpp"

namespace vramledger::test {
namespace {

// Blocks are named, labelled and given roles at random, and at any time after their allocation.
class drawn_run {
 public:
  explicit drawn_run(unsigned seed) : random_(seed) {
    const std::uint64_t events = 5 + random_() % (seed % 2 == 0 ? 60 : 3000);
    for (std::uint64_t count = 0; count < events; ++count) take_one_event();
  }

  [[nodiscard]] explanation explained() const {
    return *explain_run({.state = *own_.state, .ranges = *own_.range_rows}, {});
  }

  // By name, or by role: at the first of the highest moments, with all that was learned later.
  template <class Key>
  [[nodiscard]] auto at_peak(Key key_of) const {
    std::map<decltype(key_of(blocks_[0])), double> bytes;
    for (const std::size_t index : at_peak_)
      bytes[key_of(blocks_[index])] += static_cast<double>(blocks_[index].bytes);
    return bytes;
  }
  [[nodiscard]] double peak() const { return static_cast<double>(peak_); }

  struct drawn_block {
    std::string name;
    std::int64_t bytes = 0;
    tensor_role role = tensor_role::none;
  };

 private:
  static std::uint64_t address_of(std::size_t index) { return (index + 1) << 20U; }
  std::string some_name() { return std::string(1, static_cast<char>('a' + random_() % 6)); }

  void take_one_event() {
    const unsigned kind = live_.empty() ? 0 : random_() % 10;
    const auto some =
        live_.begin() + static_cast<int>(live_.empty() ? 0 : random_() % live_.size());
    if (kind < 4) {
      const drawn_block& made =
          blocks_.emplace_back(drawn_block{some_name(), 1 + static_cast<int>(random_() % 999)});
      live_.push_back(blocks_.size() - 1);
      own_.sink.take(events::acquire{
          .key = {address_of(live_.back())}, .bytes = made.bytes, .origin = {.name = made.name}});
      level_ += made.bytes;
      if (level_ > peak_) at_peak_ = live_;
      peak_ = std::max(peak_, level_);
    } else if (kind < 8) {
      own_.sink.take(events::release{{address_of(*some)}});
      level_ -= blocks_[*some].bytes;
      live_.erase(some);
    } else if (kind == 8) {
      for (unsigned launches = random_() % 40; launches > 0; --launches)
        own_.sink.take(events::launch{"kernel"});
    } else if (*some % 2 == 0) {
      own_.sink.take(events::label{address_of(*some), blocks_[*some].name = some_name()});
    } else {
      blocks_[*some].role = random_() % 2 == 0 ? tensor_role::gradients : tensor_role::parameters;
      own_.sink.take(events::tensor{{address_of(*some)}, blocks_[*some].role});
    }
  }

  std::mt19937 random_;
  private_ledger own_{{.explains = true}};
  std::vector<drawn_block> blocks_;
  std::vector<std::size_t> live_;
  std::vector<std::size_t> at_peak_;
  std::int64_t level_ = 0;
  std::int64_t peak_ = 0;
};

TEST(time_slices, give_the_owners_and_roles_of_the_true_peak) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const drawn_run drawn(seed);
    const explanation explained = drawn.explained();
    ASSERT_EQ(explained.peak, drawn.peak());
    EXPECT_EQ(explained.columns.at(explained.peak_column).bytes, drawn.peak());

    std::map<std::string, double> owners;
    for (const peak_owner& each : explained.owners) {
      if (each.bytes > 0) owners[each.name] += each.bytes;
    }
    EXPECT_EQ(owners, drawn.at_peak([](const drawn_run::drawn_block& each) { return each.name; }));

    auto roles = drawn.at_peak([](const drawn_run::drawn_block& each) { return each.role; });
    double sum = 0;
    for (const role_figures& each : explained.roles) {
      sum += each.bytes;
      if (each.most == 0) continue;
      EXPECT_EQ(each.bytes, roles[each.role]) << name_of(each.role);
    }
    EXPECT_EQ(sum, explained.roles.empty() ? 0 : drawn.peak());
    EXPECT_TRUE(!explained.roles.empty() || roles.size() == 1);
  }
}

TEST(time_slices, forget_an_allocation_that_proves_to_be_a_pools_chunk) {
  private_ledger own({.follows_pools = true, .explains = true});
  own.sink.take(events::acquire{.key = {gib}, .bytes = gib, .origin = {.name = "arena"}});
  own.sink.take(events::acquire{.key = {4096}, .bytes = 100, .origin = {.name = "table"}});
  own.sink.take(events::launch{"fill"});
  own.sink.take(events::acquire{.key = {gib, id_space::pooled},
                                .bytes = 700,
                                .measure = gauge::pooled,
                                .origin = {.name = "field"}});
  const explanation explained = *explain_run({.state = *own.state, .ranges = *own.range_rows}, {});
  EXPECT_EQ(explained.peak, 800);
  EXPECT_THAT(explained.owners, testing::ElementsAre(testing::Field(&peak_owner::name, "field"),
                                                     testing::Field(&peak_owner::name, "table")));
}

}  // namespace
}  // namespace vramledger::test
