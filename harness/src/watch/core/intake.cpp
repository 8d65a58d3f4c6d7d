#include "watch/core/intake.hpp"

#include <algorithm>

#include "watch/core/watcher.hpp"

namespace vramledger {

intake::intake(watcher& owner, watched_thread& thread)
    : owner_(owner), thread_(thread), now_(owner.next_call_time()) {}

void intake::emit(event what) {
  std::visit([this](auto& each) { owner_.route(*this, each); }, what);
}

void intake::emit(events::acquire&& taken) {
  owner_.route(*this, taken);
}

void intake::emit(events::release&& released) {
  owner_.route(*this, released);
}

void intake::emit(events::range_begin&& begun) {
  owner_.route(*this, begun);
}

void intake::emit(events::range_end&& ended) {
  owner_.route(*this, ended);
}

void intake::emit(events::launch&& launched) {
  owner_.route(*this, launched);
}

bool intake::wants_launches() const {
  return owner_.wants_launches();
}

void intake::switch_launches_with(launch_switch::setter set) {
  owner_.launches_.connect(set);
}

void intake::note_capture(bool begins) {
  owner_.note_capture(thread_, begins);
}

void intake::note_delayed_reuse() {
  owner_.note_delayed_reuse(thread_);
}

void intake::note_host_function(std::uint64_t function, const void* argument) {
  if (owner_.pool_calls_ != nullptr)
    owner_.pool_calls_->on_host_function(*this, function, argument);
}

void intake::turn_on_launches() {
  owner_.ledger_.clock().turn_on_launch_callbacks();
  owner_.launches_.want(true);
}

int intake::open_ranges() const {
  return static_cast<int>(thread_.ranges.size());
}

process_facts& intake::facts() {
  return owner_.facts();
}

device_id intake::add_device(int ordinal) {
  return owner_.add_device(ordinal);
}

std::optional<device_id> intake::device_numbered(int ordinal) const {
  return owner_.device_numbered(ordinal);
}

pool_id intake::pool_named(std::string_view name, pool_memory found, int variant) {
  return owner_.pool_named(name, found, variant);
}

bool intake::is_live(const block_key& key) {
  return owner_.ledger_.find(key) != nullptr;
}

bool intake::reuse_pool(pool_id pool) {
  return owner_.reuse_pool(pool);
}

std::int64_t intake::device_bytes_from(std::uint64_t address) {
  const std::optional<device_memory> found = owner_.ledger_.device_memory_at(address);
  return found ? static_cast<std::int64_t>(found->end - address) : 0;
}

bool intake::is_opaque(std::string_view pool) const {
  return std::ranges::count(owner_.settings_.opaque_pools, pool) > 0;
}

void intake::grow_pool(pool_id pool) {
  thread_.growing_pool = pool;
}

void intake::use_device(device_id device) {
  thread_.device = device;
}

void intake::adopt(std::unique_ptr<polled_source> source) {
  owner_.adopt(std::move(source));
}

void intake::adopt(std::unique_ptr<interpreter> frames) {
  owner_.origins_.adopt(std::move(frames));
}

void intake::adopt(std::unique_ptr<worker_threads> workers) {
  owner_.origins_.adopt(std::move(workers));
}

void intake::adopt(pool_calls& calls) {
  owner_.pool_calls_ = &calls;
}

void intake::ask_for_samples() {
  owner_.has_samplers_ = true;
}

bool intake::ask_for_looks() {
  if (!owner_.has_launcher()) return false;
  owner_.looks_.emplace();
  owner_.ledger_.rising().start();
  return true;
}

std::uint64_t intake::climbs() {
  return owner_.ledger_.slices().climbs();
}

bool intake::take_wish_for_new_models() {
  return owner_.looks_ && owner_.looks_->take_wish_for_new_models();
}

std::vector<piled_block> intake::take_piles(bool is_ending) {
  return owner_.ledger_.rising().take_piles(is_ending);
}

std::optional<block_key> intake::block_at(std::uint64_t address) {
  for (pool_id pool = 0; pool < owner_.pools_.size(); ++pool) {
    if (const block_key key{address, id_space::pooled, pool}; is_live(key)) return key;
  }
  return is_live({address}) ? std::optional(block_key{address}) : std::nullopt;
}

void intake::read_driver() {
  owner_.read_driver(*this);
}

void intake::read_driver_if_due() {
  owner_.read_driver_if_due(*this);
}

}  // namespace vramledger
