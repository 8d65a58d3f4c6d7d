#include "script/language/script_pool.hpp"

#include <algorithm>

#include "common/base/limits.hpp"
#include "script/language/values.hpp"

namespace vramledger {

std::uint64_t script_pool::allocate(std::int64_t bytes) {
  live_ += bytes;
  const double wanted =
      std::min(static_cast<double>(live_) * (1 + allowance_), 2.0 * limits::bytes);
  const std::int64_t missing = as_size(static_cast<std::int64_t>(wanted)) - held_;
  if (missing > 0) {
    const std::int64_t size = round_up(missing, gpu_.sizes().granule);
    chunks_.push_back({gpu_.allocate(memory_kind::device, size), size});
    held_ += size;
    sink_.take(events::acquire{.key = {chunks_.back().address},
                               .bytes = size,
                               .backed = backing::packed,
                               .taken_by = 1,
                               .origin = {.name = script_pool_name, .place = "pool_allowance"}});
  }
  return ++blocks_made_;
}

void script_pool::release(std::int64_t bytes) {
  live_ -= bytes;
  if (live_ > 0) return;
  for (const buffer& chunk : chunks_) {
    gpu_.release(memory_kind::device, chunk);
    sink_.take(events::release{{chunk.address}});
  }
  chunks_.clear();
  held_ = 0;
}

}  // namespace vramledger
