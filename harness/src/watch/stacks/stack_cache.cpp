#include "watch/stacks/stack_cache.hpp"

namespace vramledger {
namespace {

// Threads that come and go each bring frames of their own. Past this we start afresh.
constexpr std::size_t most_entries = 8192;
// A longer search would cost more than unwinding does.
constexpr std::size_t most_of_one_depth = 256;

}  // namespace

[[gnu::noinline]] void stack_cache::select_depth(const void* frame) {
  if (entries_ >= most_entries) {
    latest_frame_ = nullptr;
    by_frame_.clear();
    entries_ = 0;
  }
  const auto [entry, is_new] = by_frame_.try_emplace(frame);
  entries_ += is_new ? 1 : 0;
  latest_ = &entry->second;
  latest_frame_ = frame;
}

void stack_cache::remember(const void* frame, std::vector<return_slot> slots, stored_stack found) {
  select_depth(frame);
  if (latest_->known.size() == most_of_one_depth) latest_->known.clear();
  latest_->match = latest_->known.size();
  latest_->known.push_back({std::move(slots), found});
  ++entries_;
}

}  // namespace vramledger
