#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/limits.hpp"
#include "data/gauge.hpp"
#include "ledger/step_clock.hpp"

// All that a ledger knows, as plain data of fixed size with no pointers. It can therefore live in
// a mapped file and be read after the process that kept it has died. Zeroed memory is empty.

namespace vramledger {

using range_id = std::uint32_t;
using account_id = std::uint32_t;
using text_id = std::uint32_t;

inline constexpr range_id root_range = 0;
inline constexpr account_id no_account = 0;

class text_pool {
 public:
  // 0, the empty text, when the pool is full.
  text_id add(std::string_view text) {
    if (text.empty() || used_ + text.size() + 2 > bytes_.size()) return 0;
    const text_id start = used_ + 1;
    std::ranges::copy(text, bytes_.begin() + start);
    used_ += static_cast<text_id>(text.size() + 1);
    return start;
  }

  std::string_view operator[](text_id start) const {
    if (start >= bytes_.size()) return {};
    return {&bytes_[start],
            strnlen(&bytes_[start], std::min(bytes_.size() - start, limits::name_bytes))};
  }

 private:
  std::uint32_t used_;
  std::array<char, 2 * mib> bytes_;
};

struct range_node {
  range_id parent;
  text_id name;
  std::int64_t calls;
  std::uint16_t depth;
  std::uint8_t suppressed;
};

enum class account_kind : std::uint8_t {
  site,   // the blocks of one array or call site in one range
  range,  // a range and all below it; for the root, the gauge itself
  sum,    // of two gauges
};

// One level followed over time.
struct account {
  std::int64_t level;
  std::int64_t peak;
  std::int64_t setup;
  std::int64_t reclaimed;  // taken back by a context's destruction: gone, but counted as left
  std::int64_t blocks;
  std::int64_t most_blocks;
  std::int64_t block_bytes;  // of the latest block
  // The level when its gauge peaked. Saved at the first change after each new peak, so that a
  // peak costs nothing for the accounts that don't move.
  std::int64_t at_gauge_peak;
  std::uint64_t peaks_seen;
  account_id parent;
  range_id range;
  text_id name;
  text_id place;
  account_kind kind;
  gauge measure;
  block_role role;
  std::uint8_t device;
  std::uint8_t suppressed;
  std::uint8_t changed;  // in this step
  bucket_levels lows;    // the lowest end-of-step level in each bucket
};

enum class reading_status : std::uint8_t { none, good, lost };

struct device_state {
  std::array<account_id, gauge_count> totals;
  account_id taken_exact;     // allocated + managed
  account_id taken_measured;  // measured + managed
  std::array<std::uint64_t, gauge_count> peaks_set;
  std::int64_t context_bytes;
  reading_status readings;
  std::uint8_t pooled_reported;
  std::array<bucket_levels, gauge_count> highs;  // the peak within each bucket
};

struct ledger_state {
  step_clock clock;
  std::uint32_t range_count;
  std::uint32_t account_count;
  std::uint32_t device_count;
  std::uint8_t setup_taken;
  std::uint8_t folded;       // ranges or sites ran out, and later ones were booked higher up
  std::uint8_t blocks_lost;  // too many live blocks
  std::array<device_state, limits::devices> devices;
  std::array<range_node, limits::ranges> ranges;
  text_pool texts;
  std::array<account, limits::accounts> accounts;
};

}  // namespace vramledger
