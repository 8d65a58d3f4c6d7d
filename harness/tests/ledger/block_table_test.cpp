#include "ledger/block_table.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <tuple>

namespace vramledger::test {
namespace {

using ordered_key = std::tuple<std::uint64_t, id_space, pool_id>;

std::map<ordered_key, std::int64_t> sizes_in(const block_table& table) {
  std::map<ordered_key, std::int64_t> sizes;
  for (const block_table::row* each : table.all())
    sizes[{each->key.address, each->key.space, each->key.pool}] = each->value.bytes;
  return sizes;
}

// Few addresses keep the table small, so that searches often wrap round its end.
void compare_with_a_map(std::uint64_t addresses, std::uint64_t alignment) {
  std::mt19937_64 random(addresses + alignment);
  block_table table;
  std::map<ordered_key, std::int64_t> expected;
  for (std::int64_t turn = 1; turn <= 10'000; ++turn) {
    const block_key key{alignment * (random() % addresses),
                        random() % 2 == 0 ? id_space::memory : id_space::pooled,
                        static_cast<pool_id>(random() % 2)};
    const ordered_key same_key{key.address, key.space, key.pool};
    const auto known = expected.find(same_key);
    const block_table::row* found = table.find(key);
    ASSERT_EQ(found != nullptr ? found->value.bytes : 0,
              known != expected.end() ? known->second : 0);
    if (random() % 2 == 0) {
      const auto [row, is_new] = table.find_or_add(key);
      ASSERT_EQ(is_new, known == expected.end());
      row->value.bytes = expected[same_key] = turn;
    } else {
      table.erase(key);
      expected.erase(same_key);
    }
    ASSERT_EQ(table.size(), expected.size());
  }
  EXPECT_EQ(sizes_in(table), expected);
}

TEST(table_of_blocks, agrees_with_a_map_through_random_additions_and_removals) {
  for (const std::uint64_t addresses : {12, 2000}) {
    for (const std::uint64_t alignment : {1, 512, 2 << 20}) {
      SCOPED_TRACE(std::to_string(addresses) + " addresses by " + std::to_string(alignment));
      compare_with_a_map(addresses, alignment);
    }
  }
}

}  // namespace
}  // namespace vramledger::test
