#include "watcher/stack_store.hpp"

#include <filesystem>

#include "base/posix.hpp"
#include "data/known_libraries.hpp"
#include "watcher/loaded_segment.hpp"
#include "watcher/tail_calls.hpp"
#include "watcher/unwinder.hpp"

namespace vramledger {

stack_store::stack_store(stack_table& stacks, table_storage& storage,
                         const watch_settings& settings)
    : table_(stacks),
      storage_(storage),
      libraries_(settings.suppressions, suppression::target::library),
      functions_(settings.suppressions, suppression::target::function) {
  table_.stacks.append(storage_, {});
  table_.modules.append(storage_, {});
}

[[gnu::cold, gnu::noinline]] stored_stack stack_store::unwind_and_remember(const void* frame) {
  unwound_stack unwound = unwind_from(frame);
  const stored_stack found = store(unwound.addresses);
  if (unwound.slots) memo_.remember(frame, *std::move(unwound.slots), found);
  return found;
}

stored_stack stack_store::store(const std::vector<std::uint64_t>& addresses) {
  if (const auto known = by_addresses_.find(addresses); known != by_addresses_.end())
    return known->second;
  const std::vector<stack_frame> frames = locate(with_tail_calls(addresses));
  stored_stack found{.suppressed = std::ranges::any_of(frames, [this](const stack_frame& frame) {
                       return is_suppressed(frame);
                     })};
  if (!has_room()) return found;
  found.stack = add(frames);
  return by_addresses_[addresses] = found;
}

[[gnu::noinline]] stored_stack stack_store::store(std::span<const named_frame> frames) {
  frames = frames.first(std::min(frames.size(), limits::stack_depth));
  std::string key;
  for (const named_frame& frame : frames) {
    (key += frame.function) += '\0';
    (key += frame.file) += '\0';
    (key += std::to_string(frame.line)) += '\0';
  }
  if (const auto known = by_named_frames_.find(key); known != by_named_frames_.end())
    return known->second;
  stored_stack found{.suppressed = std::ranges::any_of(frames, [this](const named_frame& frame) {
                       return functions_.matches(std::string(frame.function));
                     })};
  if (!has_room()) return found;
  std::vector<stack_frame> rows;
  for (const named_frame& frame : frames) {
    rows.push_back(
        {.function = text_row(frame.function), .file = text_row(frame.file), .line = frame.line});
  }
  found.stack = add(rows);
  return by_named_frames_[key] = found;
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
  return row = table_.modules.append(storage_, {text_row(path), base});
}

bool stack_store::is_suppressed(const stack_frame& frame) {
  const loaded_module& module = table_.modules[frame.module];
  const std::string_view path = table_.texts[module.path];
  if (libraries_.matches(std::string(base_name(path)))) return true;
  if (functions_.empty()) return false;
  return std::ranges::any_of(
      symbols_.look_up(path, module.base, frame.address),
      [this](const source_frame& function) { return functions_.matches(function.function); });
}

// Half of the texts are left for the paths of modules, which suppressions depend on.
bool stack_store::has_room() const {
  return table_.stacks.room() > 0 && !table_.texts.is_half_full();
}

stack_id stack_store::add(std::span<const stack_frame> frames) {
  const std::uint32_t first = table_.frames.size();
  for (const stack_frame& frame : frames) table_.frames.append(storage_, frame);
  return table_.stacks.append(storage_, {first, static_cast<std::uint32_t>(frames.size())});
}

text_id stack_store::text_row(std::string_view text) {
  if (const auto known = texts_.find(kept_part_of(text)); known != texts_.end())
    return known->second;
  const text_id added = table_.texts.add(storage_, text);
  return texts_[table_.texts[added]] = added;
}

}  // namespace vramledger
