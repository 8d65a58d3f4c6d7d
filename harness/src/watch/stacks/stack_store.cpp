#include "watch/stacks/stack_store.hpp"

#include <filesystem>

#include "common/base/cancellation.hpp"
#include "common/base/loaded_modules.hpp"
#include "common/base/posix.hpp"
#include "common/known/libraries.hpp"
#include "watch/stacks/loaded_segment.hpp"
#include "watch/stacks/unwinder.hpp"

namespace vramledger {
namespace {

std::size_t hash_of(std::span<const stack_frame> frames) {
  std::size_t hash = 0;
  for (const stack_frame& frame : frames)
    hash = hash_of_parts(hash, frame.function, frame.file, frame.line);
  return hash;
}

}  // namespace

stack_store::stack_store(stack_table& stacks, table_storage& storage,
                         const watch_settings& settings, const names_api* names)
    : table_(stacks),
      storage_(storage),
      libraries_(settings.suppressions, suppression::target::library),
      functions_(settings.suppressions, suppression::target::function),
      lines_(settings.suppressions, suppression::target::line),
      names_(names) {
  table_.stacks.append(storage_, {});
  table_.modules.append(storage_, {});
}

[[gnu::cold, gnu::noinline]] stored_stack stack_store::unwind_and_remember(const void* frame) {
  const cancellation_delay delay;
  unwound_stack unwound = unwind_from(frame);
  const stored_stack found = store(unwound.addresses);
  if (unwound.slots) cache_.remember(frame, *std::move(unwound.slots), found);
  return found;
}

stored_stack stack_store::store(const std::vector<std::uint64_t>& addresses) {
  if (const auto known = by_addresses_.find(addresses); known != by_addresses_.end())
    return known->second;
  const std::vector<stack_frame> frames = locate(addresses);
  add_unseen_modules();
  stored_stack found{.suppressed = is_suppressed(frames)};
  found.traits = traits_of(frames);
  if (!has_room()) return found;
  found.stack = add(frames);
  return by_addresses_[addresses] = found;
}

[[gnu::noinline]] stored_stack stack_store::store(std::span<const named_frame> frames) {
  frames = frames.first(std::min(frames.size(), limits::stack_depth));
  const auto describe = [&] {
    const auto suppresses = [this](const named_frame& frame) { return is_suppressed(frame); };
    return stored_stack{.suppressed = std::ranges::any_of(frames, suppresses),
                        .traits = trait_reader::of(frames)};
  };
  if (table_.texts.is_half_full()) return describe();
  std::vector<stack_frame> rows;
  for (const named_frame& frame : frames) {
    rows.push_back(
        {.function = text_row(frame.function), .file = text_row(frame.file), .line = frame.line});
  }
  const std::size_t hash = hash_of(rows);
  for (auto [each, end] = by_named_frames_.equal_range(hash); each != end; ++each) {
    if (std::ranges::equal(table_.frames_of(each->second.stack), rows)) return each->second;
  }
  stored_stack found = describe();
  if (!has_room()) return found;
  found.stack = add(rows);
  return by_named_frames_.emplace(hash, found)->second;
}

stored_stack stack_store::joined(stored_stack inner, stored_stack outer) {
  stored_stack whole = inner;
  whole.suppressed |= outer.suppressed;
  whole.traits.add(outer.traits);
  if (inner.stack == no_stack || outer.stack == no_stack) {
    whole.stack = std::max(inner.stack, outer.stack);
    return whole;
  }
  const std::uint64_t both = std::uint64_t{inner.stack} << 32U | outer.stack;
  if (const auto known = by_parts_.find(both); known != by_parts_.end()) {
    whole.stack = known->second;
  } else if (has_room()) {
    whole.stack = by_parts_[both] = add(frames_of_both(inner.stack, outer.stack));
  } else {
    whole.stack = outer.stack;
  }
  return whole;
}

[[gnu::noinline]] stack_id stack_store::with_callee(std::uint64_t address, stack_id callers) {
  if (callers >= with_callees_.size()) with_callees_.resize(callers + 1);
  auto& [latest_callee, whole] = with_callees_[callers];
  if (std::exchange(latest_callee, address) != address) {
    const cancellation_delay delay;
    whole = joined(store(std::vector{address}), {.stack = callers}).stack;
  }
  return whole;
}

std::vector<stack_frame> stack_store::frames_of_both(stack_id inner, stack_id outer) const {
  std::vector<stack_frame> frames;
  for (const stack_frame& frame : table_.frames_of(inner)) {
    const library_kind kind = look_up_library(base_name(path_of(frame))).kind;
    if (kind == library_kind::python || frames.size() == limits::stack_depth / 2) break;
    frames.push_back(frame);
  }
  std::ranges::copy(table_.frames_of(outer), std::back_inserter(frames));
  frames.resize(std::min(frames.size(), limits::stack_depth));
  return frames;
}

std::string_view stack_store::path_of(const stack_frame& frame) const {
  return table_.texts[table_.modules[frame.module].path];
}

stack_traits stack_store::traits_of(std::span<const stack_frame> frames) {
  std::vector<located_frame> located;
  for (const stack_frame& frame : frames)
    located.push_back({std::string(path_of(frame)), frame.address});
  return traits_.of(located);
}

std::vector<stack_frame> stack_store::locate(std::span<const std::uint64_t> addresses) {
  std::vector<stack_frame> frames;
  for (const std::uint64_t address : addresses) {
    const std::optional<loaded_segment> segment = segment_at(address);
    if (frames.size() == limits::stack_depth || !segment ||
        look_up_library(base_name(segment->loaded_as)).kind == library_kind::tool)
      continue;
    frames.push_back({.address = address, .module = module_row(segment->loaded_as, segment->base)});
  }
  return frames;
}

std::uint32_t stack_store::module_row(const char* loaded_as, std::uint64_t base) {
  std::uint32_t& row = modules_[{base, loaded_as}];
  if (row != no_module) return row;
  std::error_code unknown;
  const std::string path =
      *loaded_as == 0 ? own_executable() : std::filesystem::absolute(loaded_as, unknown).string();
  return row = table_.modules.append(storage_, {text_row(path), base, time_of_modification(path)});
}

// A library that only made a tail call is on no stack, and yet the line may be there.
void stack_store::add_unseen_modules() {
  const std::uint64_t loads = modules_ever_loaded();
  if (std::exchange(loads_seen_, loads) == loads) return;
  for (const dl_phdr_info& module : loaded_modules()) {
    const std::string path = module.dlpi_name;
    const library_kind kind = look_up_library(base_name(path)).kind;
    const bool is_users = kind == library_kind::unknown && path.find('/') != std::string::npos &&
                          !matches_any(installed_modules, path);
    if ((is_users || kind == library_kind::runtime) &&
        table_.modules.room() > limits::modules / 2 && has_room())
      module_row(module.dlpi_name, module.dlpi_addr);
  }
}

bool stack_store::is_suppressed(std::span<const stack_frame> frames) {
  const auto is_in_library = [this](const stack_frame& frame) {
    return libraries_.matches(std::string(base_name(path_of(frame))));
  };
  if (std::ranges::any_of(frames, is_in_library)) return true;
  if (names_ == nullptr) return false;
  struct search {
    const stack_store& store;
    bool has_match = false;
  } found{*this};
  const auto try_frame = [](const char* function, const char* file, int line, void* user) {
    search& state = *static_cast<search*>(user);
    state.has_match = state.has_match || state.store.is_suppressed({function, file, line});
  };
  if (!names_->list_functions(table_, frames, try_frame, &found)) throw std::bad_alloc();
  return found.has_match;
}

bool stack_store::is_suppressed(const named_frame& frame) const {
  return (!functions_.empty() && functions_.matches(std::string(frame.function))) ||
         (!lines_.empty() && lines_.matches(name_of_line(frame.file, frame.line)));
}

// Half of the texts are left for the paths of modules, which suppressions depend on.
bool stack_store::has_room() const {
  return table_.stacks.room() > 0 && table_.frames.room() >= limits::stack_depth &&
         !table_.texts.is_half_full();
}

stack_id stack_store::add(std::span<const stack_frame> frames) {
  const std::uint32_t first = table_.frames.size();
  for (const stack_frame& frame : frames) table_.frames.append(storage_, frame);
  return table_.stacks.append(storage_, {first, static_cast<std::uint32_t>(frames.size())});
}

text_id stack_store::text_row(std::string_view text) {
  if (const auto known = texts_.find(stored_part_of(text)); known != texts_.end())
    return known->second;
  const text_id added = table_.texts.add(storage_, text);
  return texts_[table_.texts[added]] = added;
}

}  // namespace vramledger
