#include "watch/sources/cuda/physical_memory.hpp"

#include <fcntl.h>

#include <csignal>

namespace vramledger {
namespace {

// All of the driver's descriptors are of one file, and numbers are used again, so we know an export
// by a mark: the signal that its open file would send for asynchronous input. It never sends one.
constexpr int export_mark = SIGURG;

block_key physical_key(std::uint64_t id) {
  return {id, id_space::physical};
}

}  // namespace

void physical_memory::add_reference(intake& in, std::uint64_t handle, id held) {
  ++live_[held].holders;
  handle_state* known = handles_.find(handle);
  if (known != nullptr && known->held == held) {
    ++known->references;
    return;
  }
  // The value is in use again, so its release on another thread is done, though its callback may
  // not have run.
  if (known != nullptr) drop_references(in, known->held, known->references);
  handles_.set(handle, {held, 1}, in.now());
}

void physical_memory::drop_references(intake& in, id held, std::int64_t holders) {
  memory& kept = live_.at(held);
  held_by_descriptors_alone_.erase(held);
  kept.holders -= holders;
  if (kept.holders > 0) return;
  std::erase_if(kept.descriptors,
                [&](int descriptor) { return !is_still_export_of(descriptor, held); });
  if (!kept.descriptors.empty()) {
    held_by_descriptors_alone_.insert(held);
    return;
  }
  live_.erase(held);
  in.emit(events::release{physical_key(held)});
}

block_key physical_memory::create(intake& in, std::uint64_t handle) {
  add_reference(in, handle, ++latest_);
  return physical_key(latest_);
}

void physical_memory::retain(intake& in, std::uint64_t handle, std::uint64_t address) {
  const auto after = windows_.upper_bound(address);
  if (after != windows_.begin() && address < std::prev(after)->second.end)
    add_reference(in, handle, std::prev(after)->second.shown);
}

void physical_memory::release(intake& in, std::uint64_t handle, call_time began) {
  handle_state* known = handles_.find_older(handle, began);
  if (known == nullptr) return;
  const id held = known->held;
  if (--known->references == 0) handles_.erase(handle);
  drop_references(in, held, 1);
}

void physical_memory::map(intake& in, std::uint64_t address, std::uint64_t bytes,
                          std::uint64_t handle) {
  unmap(in, address, bytes, end_of_time);  // another thread's unmap may not have reached us
  const handle_state* known = handles_.find(handle);
  if (known == nullptr) return;
  ++live_.at(known->held).holders;
  windows_[address] = {.end = address + bytes, .shown = known->held, .made = in.now()};
  in.emit(events::mapping{.address = address,
                          .bytes = static_cast<std::int64_t>(bytes),
                          .shown = physical_key(known->held)});
}

void physical_memory::unmap(intake& in, std::uint64_t address, std::uint64_t bytes,
                            call_time began) {
  auto each = windows_.lower_bound(address);
  while (each != windows_.end() && each->first < address + bytes) {
    const auto [start, found] = *each++;
    if (found.made > began) continue;
    windows_.erase(start);
    in.emit(events::mapping{start});
    drop_references(in, found.shown, 1);
  }
}

void physical_memory::export_as(std::uint64_t handle, int descriptor) {
  const handle_state* known = handles_.find(handle);
  if (known == nullptr || fcntl(descriptor, F_SETSIG, export_mark) != 0) return;
  exports_[descriptor] = known->held;
  std::vector<int>& descriptors = live_.at(known->held).descriptors;
  std::erase(descriptors, descriptor);
  descriptors.push_back(descriptor);
}

bool physical_memory::is_still_export_of(int descriptor, id held) const {
  return exports_.at(descriptor) == held && fcntl(descriptor, F_GETSIG) == export_mark;
}

bool physical_memory::import_own(intake& in, std::uint64_t handle, int descriptor) {
  const auto exported = exports_.find(descriptor);
  if (exported == exports_.end() || !live_.contains(exported->second) ||
      !is_still_export_of(descriptor, exported->second))
    return false;
  add_reference(in, handle, exported->second);
  return true;
}

[[gnu::cold, gnu::noinline]] void physical_memory::poll_descriptors(intake& in) {
  for (const id held : std::set<id>(held_by_descriptors_alone_)) drop_references(in, held, 0);
}

}  // namespace vramledger
