#include "ledger/regrowth_finder.hpp"

#include <algorithm>

namespace vramledger {

// A kernel that runs while both blocks are live may need both, as its input and its output. It is
// taken for a copy only if the new block is larger, and the old one has been live for much longer.
bool regrowth_finder::may_replace(const new_block& made, const block& old,
                                  std::int64_t kernels_between) {
  const std::int64_t age = made.born - old.born;
  const bool is_same_site = made.site == old.site;
  if (made.has_replaced || made.is_gone || age <= 0) return false;
  if (kernels_between > 0) {
    const std::int64_t least_age =
        is_same_site ? 2 * kernels_between : std::max(often, 4 * kernels_between);
    return made.bytes > old.bytes && age >= least_age;
  }
  const bool was_used = made.launches.latest_time >= old.born;
  if (was_used) return is_same_site || made.bytes >= old.bytes;
  return made.launches.so_far == 0 && made.bytes > old.bytes;  // some programs only copy
}

[[gnu::noinline]] void regrowth_finder::match(const block& gone, launch_count launches,
                                              bool may_miss_launches) {
  // The best is from the same site, and then the nearest in size.
  const auto rank_of = [&](const new_block& made) {
    return std::pair(made.site != gone.site, std::abs(made.bytes - gone.bytes));
  };
  new_block* best = nullptr;
  for (new_block& made : climb()) {
    if (made.born == gone.born) {
      // Both blocks end together, as at a teardown. That replaces nothing, unless it is a habit.
      if (made.has_replaced && std::ranges::count(regrowing_sites_, made.site) == 0) {
        device_->latest_if_freed_first = top_;
        climbed_ = 0;
        return;
      }
      made.is_gone = true;
    }
    const std::int64_t kernels =
        std::max<std::int64_t>(launches.so_far - made.launches.so_far, may_miss_launches ? 1 : 0);
    if (may_replace(made, gone, kernels) && (best == nullptr || rank_of(made) < rank_of(*best)))
      best = &made;
  }
  if (best != nullptr) record(*best, gone);
}

void regrowth_finder::record(new_block& made, const block& old) {
  const auto known = device_->regrowths.rows();
  auto row = std::ranges::find(known, made.site, &regrowth::site);
  const regrowth found{made.site, old.site, top_, old.bytes, made.bytes};
  if (row != known.end()) {
    if (top_ > row->level) *row = found;
  } else if (device_->regrowths.room() > 0) {
    table_storage reserved_with_its_device;
    device_->regrowths.append(reserved_with_its_device, found);
  } else {
    return;
  }
  made.has_replaced = true;
  level_before_ =
      replaced_bytes_ == 0 ? made.level_before : std::min(level_before_, made.level_before);
  replaced_bytes_ += old.bytes;
  device_->latest_if_freed_first = std::max(top_ - replaced_bytes_, level_before_);
}

[[gnu::noinline]] void regrowth_finder::remember_sites() {
  for (const new_block& made : climb()) {
    if (made.has_replaced && std::ranges::count(regrowing_sites_, made.site) == 0)
      regrowing_sites_.push_back(made.site);
  }
}

void regrowth_finder::note_label(const block& labelled, account_id site) {
  for (new_block& made : climb()) {
    if (made.born == labelled.born) made.site = site;
  }
}

}  // namespace vramledger
