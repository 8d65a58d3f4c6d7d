#include "watcher/scope_sink.hpp"

namespace vramledger {
namespace {

template <class... Kinds>
bool is_one_of(const event& what) {
  return (std::holds_alternative<Kinds>(what) || ...);
}

}  // namespace

void scope_sink::take(const event& what) {
  if (const auto* taken = std::get_if<events::acquire>(&what)) return take_block(*taken);
  const bool is_the_process_affair =
      is_one_of<events::step, events::bare_context, events::reading, events::count>(what);
  if (!is_the_process_affair) own_.books.take(what);
}

void scope_sink::take_block(events::acquire taken) {
  // The first CUDA call of any kind may make these, and they stay.
  if (taken.measure == gauge::modules || taken.measure == gauge::contexts) return;
  if (counts_bytes(taken.measure) && taken.bytes > 0) ++allocations_;
  taken.device = 0;
  taken.backed = backing::none;
  taken.origin.position.range = own_range(taken.origin.position.range);
  own_.books.book(taken);
}

// The scope has only the ranges in which it saw a block.
range_id scope_sink::own_range(range_id of_process) {
  if (const auto known = own_ranges_.find(of_process); known != own_ranges_.end())
    return known->second;
  const range_id parent = own_range(process_ranges_.nodes[of_process].parent);
  const range_id own = own_.ranges.enter(parent, process_ranges_.shown_name(of_process)).range;
  return own_ranges_[of_process] = own;
}

}  // namespace vramledger
