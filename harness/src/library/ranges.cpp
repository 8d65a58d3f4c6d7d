// The C functions for ranges, regions and steps. inline_ranges.h has their fast path.

#include <fmt/core.h>

#include <array>
#include <optional>

#include "common/base/limits.hpp"
#include "common/base/nvtx.hpp"
#include "common/base/palette.hpp"
#include "library/logger.hpp"
#include "library/watcher_link.hpp"

#ifdef VRAMLEDGER_ROCTX
#include <roctracer/roctx.h>
#endif

// GCC does not take the model from the declaration.
__thread vramledger_open_ranges_ vramledger_ranges_ __attribute__((tls_model("initial-exec")));
unsigned char vramledger_unheard_[VRAMLEDGER_REGIONS_ + 1];  // NOLINT(modernize-avoid-c-arrays)

namespace vramledger {
namespace {

// What inline_ranges.h keeps of an id.
constexpr std::int16_t tag_of(int id) {
  return static_cast<std::int16_t>(id & 0x7fff);
}

constexpr int named_range = VRAMLEDGER_NAMED_;
constexpr int step_range = -2;

// A replaced name is not freed: another thread may be reading it.
std::array<std::atomic<const std::string*>, VRAMLEDGER_REGIONS_> region_names;

// Set when a scope loads the watcher. A range that began earlier gives it a pop with no push, which
// it ignores.
std::atomic<const watch_api*> range_watcher{nullptr};

const watch_api* watcher_of_ranges() {
#if defined(VRAMLEDGER_ROCTX) || !defined(VRAMLEDGER_HAS_CUDA)
  return watcher();
#else
  return range_watcher;
#endif
}

void set_untraced(int id, bool untraced) {
  std::atomic_ref(vramledger_unheard_[id + 1]).store(untraced ? 1 : 0);
}

// Lets later ranges of this id stay inline, if no tool is attached.
void enable_fast_path([[maybe_unused]] int id) {
#ifndef VRAMLEDGER_ROCTX
  if (nvtx_may_have_tool() || watcher_of_ranges() != nullptr) return;
  set_untraced(id, true);
  if (watcher_of_ranges() != nullptr) set_untraced(id, false);  // a watcher was loaded meanwhile
#endif
}

void begin_range(int id, const char* name, [[maybe_unused]] std::uint32_t color) {
  const std::uint64_t depth = vramledger_ranges_.depth++;
  if (depth < VRAMLEDGER_DEPTH_) vramledger_ranges_.ids[depth] = tag_of(id);
#ifdef VRAMLEDGER_ROCTX
  roctxRangePushA(name);
#else
  nvtx_push(name, color);
#endif
  if (const watch_api* api = watcher_of_ranges()) api->push_range(name);
}

const std::string* name_of_region(int id) {
  return id >= 0 && id < VRAMLEDGER_REGIONS_ ? region_names[static_cast<std::size_t>(id)].load()
                                             : nullptr;
}

std::string describe_range(std::int16_t tag) {
  if (tag == tag_of(named_range)) return "a named range";
  if (tag == tag_of(step_range)) return "a step";
  return fmt::format("region {} ({})", tag,
                     name_of_region(tag) != nullptr ? *name_of_region(tag) : "not registered");
}

// These four are kept out of line, so that the fast path need not save registers for them.

[[gnu::noinline]] void begin_named(const char* name) noexcept {
  begin_range(named_range, name != nullptr ? name : "", 0);
  enable_fast_path(named_range);
}

// Longer names are cut, so that a range costs no allocation.
[[gnu::noinline]] void begin_padded(std::string_view name) noexcept {
  std::array<char, limits::name_bytes + 1> terminated;
  terminated[without_padding(name).copy(terminated.data(), limits::name_bytes)] = '\0';
  begin_named(terminated.data());
}

// An unknown region still opens a range, so that its end closes nothing else.
[[gnu::noinline]] vramledger_status begin_region(int id) noexcept {
  const std::string* name = name_of_region(id);
  begin_range(id, name != nullptr ? name->c_str() : "(unregistered region)",
              palette_color(static_cast<std::uint32_t>(id)));
  if (name == nullptr)
    return guarded([&] { return misuse(fmt::format("region {} is not registered", id)); });
  enable_fast_path(id);
  return VRAMLEDGER_OK;
}

[[gnu::noinline]] vramledger_status end_range(int id) noexcept {
  std::optional<std::int16_t> open;
  if (vramledger_ranges_.depth > 0) {
    const std::uint64_t depth = --vramledger_ranges_.depth;
    open = depth < VRAMLEDGER_DEPTH_ ? vramledger_ranges_.ids[depth] : tag_of(id);
#ifdef VRAMLEDGER_ROCTX
    roctxRangePop();
#else
    nvtx_pop();
#endif
    if (const watch_api* api = watcher_of_ranges()) api->pop_range();
  }
  if (open == tag_of(id)) return VRAMLEDGER_OK;
  return guarded([&] {
    return misuse(fmt::format("unbalanced end of {}: {}", describe_range(tag_of(id)),
                              open ? describe_range(*open) + " was open, and is closed in its place"
                                   : "nothing is open on this thread"));
  });
}

}  // namespace

void send_ranges_to(const watch_api* api) noexcept {
  range_watcher = api;
  for (int id = named_range; id < VRAMLEDGER_REGIONS_; ++id) set_untraced(id, false);
}

}  // namespace vramledger

using namespace vramledger;

// The parentheses stop the header's macros from expanding. Fortran calls these functions directly.

void(vramledger_range_begin)(const char* name) {
  if (vramledger_began_inline_(named_range) == 0) begin_named(name);
}

void vramledger_range_begin_padded_(const char* name, size_t length) {
  if (vramledger_began_inline_(named_range) == 0) begin_padded({name, length});
}

vramledger_status(vramledger_range_end)() {
  return vramledger_ended_inline_(named_range) != 0 ? VRAMLEDGER_OK : end_range(named_range);
}

vramledger_status(vramledger_region_begin)(int id) {
  return id >= 0 && vramledger_began_inline_(id) != 0 ? VRAMLEDGER_OK : begin_region(id);
}

vramledger_status(vramledger_region_end)(int id) {
  return vramledger_ended_inline_(id) != 0 ? VRAMLEDGER_OK : end_range(id);
}

vramledger_status vramledger_region_register(int id, const char* name) {
  return guarded([&] {
    if (id < 0 || id >= VRAMLEDGER_REGIONS_)
      return misuse(fmt::format("region id {} is not from 0 to {}", id, VRAMLEDGER_REGIONS_ - 1));
    const std::string* known = name_of_region(id);
    if (known == nullptr || *known != trimmed(name))
      region_names[static_cast<std::size_t>(id)] = new std::string(trimmed(name));
    return VRAMLEDGER_OK;
  });
}

void vramledger_step_begin() {
  if (const watch_api* api = watcher()) api->mark_step(true);
  begin_range(step_range, "step", palette_color(0));
}

vramledger_status vramledger_step_end() {
  const bool is_open = vramledger_ranges_.depth > 0;
  const vramledger_status status = end_range(step_range);
  if (const watch_api* api = watcher(); api != nullptr && is_open) api->mark_step(false);
  return status;
}
