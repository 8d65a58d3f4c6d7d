#pragma once

#include <array>
#include <bit>
#include <unordered_map>

#include "common/base/limits.hpp"
#include "ledger/block_table.hpp"
#include "ledger/turn_timeline.hpp"

namespace vramledger {

// Finds the most that one thread holds of a call site's blocks. How far threads overlap there is a
// matter of chance, and this figure is not.
class thread_shares {
 public:
  // `level` is the site's bytes before this block.
  void add(turn_timeline& site, std::int64_t level, const block& taken) {
    const std::uint64_t own = std::uint64_t{1} << taken.thread;
    const bool is_alone = (site.threads | own) == own;
    site.thread_peak = std::max(site.thread_peak,
                                is_alone ? level + taken.bytes : add_to_share(site, level, taken));
    site.threads |= own;
  }

  void remove(const turn_timeline& site, const block& gone) {
    if (is_shared(site)) [[unlikely]]
      levels_[&site][gone.thread] -= gone.bytes;
  }

 private:
  static bool is_shared(const turn_timeline& site) {
    return (site.threads & (site.threads - 1)) != 0;
  }

  [[gnu::noinline]] std::int64_t add_to_share(const turn_timeline& site, std::int64_t level,
                                              const block& taken) {
    auto& levels = levels_[&site];
    if (!is_shared(site)) levels[std::countr_zero(site.threads)] = level;
    return levels[taken.thread] += taken.bytes;
  }

  // Only for the sites that have had several threads.
  std::unordered_map<const turn_timeline*, std::array<std::int64_t, limits::threads>> levels_;
};

}  // namespace vramledger
