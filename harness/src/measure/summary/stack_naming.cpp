#include "measure/summary/stack_naming.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "common/base/glob.hpp"
#include "common/base/posix.hpp"
#include "common/known/function_names.hpp"
#include "common/known/libraries.hpp"
#include "common/known/pools.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

constexpr const char* backward_pass = "the backward pass";

// A static cudart is part of the user's binary, and so is code from system headers.
bool is_users(const source_frame& frame) {
  const std::string& name = frame.function;
  return !name.empty() && !(frame.file.empty() && is_cuda_call(name)) &&
         !is_foreign_function(name) && !is_system_header(frame.file);
}

bool is_header(const std::string& file) {
  return matches_any(spellings("*.h", "*.H", "*.hh", "*.hpp", "*.hxx", "*.cuh", "*.inl"), file);
}

// A module that is installed and whose sources are not on this machine is not the user's.
bool is_third_party(const std::string& module_path, const std::string& source_file) {
  std::error_code missing;
  return matches_any(installed_modules, module_path) &&
         !std::filesystem::exists(source_file, missing);
}

// Whether a frame may be ours or NVTX's, between a pool that reports a block and the watcher.
bool may_pass_on_a_report(const stack_line& frame) {
  return frame.function.empty() || begins_with_any(frame.function, spellings("vramledger", "nvtx"));
}

// Whether a function looks like a pool's. Other code may also report a block, just before using it.
bool hands_out_blocks(const source_frame& function) {
  return function.returns_address ||
         has_word(function.function, spellings("alloc", "pool", "arena", "take", "get", "acquire"));
}

bool is_system_frame(const stack_line& frame) {
  return look_up_library(frame.module).kind == library_kind::system;
}

std::string pool_kept_by(const std::string& module_path, const std::string& function,
                         bool calls_driver) {
  for (const known_pool& pool : known_pools) {
    if (calls_driver && matches_any(pool.own_modules, module_path)) return std::string(pool.name);
    if (matches_any(pool.modules, module_path) || matches_any(pool.functions, function))
      return std::string(pool.name);
  }
  return "";
}

std::string stem_of(std::string_view library) {
  return stored_form_of(library.substr(0, library.find(".so")));
}

std::string place_of(const stack_line& frame) {
  return frame.file.empty()
             ? fmt::format("{} ({})", frame.function, frame.module)
             : fmt::format("{} ({}:{})", frame.function, base_name(frame.file), frame.line);
}

// Consecutive frames without names in one library are shown as one.
void add_to_stack(std::vector<stack_line>& stack, const source_frame& frame,
                  std::string_view module) {
  stack_line line{.function = stored_form_of(frame.function),
                  .file = frame.line > 0 ? stored_form_of(frame.file) : "",
                  .line = frame.line,
                  .module = stored_form_of(module)};
  const bool repeats = line.function.empty() && !stack.empty() && stack.back().function.empty() &&
                       stack.back().module == line.module;
  if (!repeats) stack.push_back(std::move(line));
}

}  // namespace

std::string place_of(const call_site& site) {
  return place_of(site.own) + (site.via.empty() ? "" : " via " + site.via) +
         (site.caller.function.empty() ? "" : " from " + place_of(site.caller));
}

bool stack_namer::is_named_wrapper(const std::string& function) const {
  return std::ranges::any_of(named_wrappers_, [&](const std::string& pattern) {
    return glob_matches(pattern, function) || glob_matches("*::" + pattern, function);
  });
}

void stack_namer::add_users_frame(parsed_stack& into, users_frame frame, code_line line) const {
  const bool calls_named_wrapper =
      !into.users_lines.empty() && is_named_wrapper(into.users_lines.back().name);
  if (calls_named_wrapper) {
    into.users_frames.clear();
    into.users_lines.clear();
  }
  into.users_frames.push_back(std::move(frame));
  into.users_lines.push_back(std::move(line));
}

void stack_namer::read_named_frame(const stack_frame& frame, parsed_stack& into, std::string& via) {
  const std::string function(stacks_.texts[frame.function]);
  const std::string file(stacks_.texts[frame.file]);
  add_to_stack(into.site.stack, {.function = function, .file = file, .line = frame.line}, "");
  if (function == backward_pass_frame) {
    into.is_in_backward_pass = true;
    return;
  }
  const auto [known, is_new] = python_file_kinds_.try_emplace(frame.file);
  if (is_new) known->second = kind_of_python_file(file);
  const users_frame position{.depth = into.site.stack.size() - 1, .via = via};
  const code_line line{.name = function,
                       .function = file + ":" + function,
                       .position = fmt::format("{}:{}", file, frame.line)};
  if (known->second == python_file_kind::users) return add_users_frame(into, position, line);
  if (known->second == python_file_kind::installed) {
    into.installed_frames.push_back(position);
    into.installed_lines.push_back(line);
  }
  const std::string package = stored_form_of(package_of(file));
  if (package.empty()) return;
  if (into.users_frames.empty()) via = package;
  if (into.innermost_library.empty()) into.innermost_library = package;
}

// `via` is the outermost library so far, which is the one that the user's next frame called.
void stack_namer::read_frame(const stack_frame& frame, parsed_stack& into, std::string& via) {
  if (frame.module == no_module) return read_named_frame(frame, into, via);
  const loaded_module& module = stacks_.modules[frame.module];
  const std::string path(stacks_.texts[module.path]);
  const std::string_view file_name = base_name(path);
  library_kind kind = look_up_library(file_name).kind;
  const std::vector<source_frame> functions = frames_ != nullptr && has_lines_worth_reading(kind)
                                                  ? frames_->functions_at(stacks_, frame)
                                                  : std::vector<source_frame>(1);
  if (kind == library_kind::unknown && is_third_party(path, functions.back().file))
    kind = library_kind::runtime;

  call_site& site = into.site;
  for (const source_frame& function : functions) {
    // What cuBLAS allocates for itself is not a chunk of the framework that called it.
    if (site.pool.empty() && site.caching_library.empty())
      site.pool =
          pool_kept_by(path, function.function, std::ranges::all_of(site.stack, is_system_frame));
    const bool is_first_call = via.empty() && std::ranges::all_of(site.stack, may_pass_on_a_report);
    add_to_stack(site.stack, function, file_name);
    if (kind != library_kind::unknown || !is_users(function)) continue;
    add_users_frame(
        into, {.depth = site.stack.size() - 1, .module_path = path, .via = via},
        {.name = function.function,
         .function = function.file + ":" + function.symbol,
         .position = function.file.empty() ? std::to_string(frame.address)
                                           : fmt::format("{}:{}", function.file, function.line),
         .is_in_header = is_header(function.file),
         .may_be_in_a_pool = is_first_call && hands_out_blocks(function)});
  }

  if (kind == library_kind::runtime || kind == library_kind::caching) {
    if (into.users_frames.empty()) via = stem_of(file_name);
    if (into.innermost_library.empty()) into.innermost_library = stem_of(file_name);
  }
  if (kind == library_kind::caching && site.caching_library.empty())
    site.caching_library = stored_form_of(file_name);
  const bool is_unnamed = kind == library_kind::unknown && functions.back().function.empty();
  if (is_unnamed && into.first_unnamed.empty() && !file_name.empty()) {
    into.unnamed_module = stored_form_of(file_name);
    into.first_unnamed = fmt::format("{}+{:#x}", into.unnamed_module, frame.address - module.base);
  }
}

stack_namer::parsed_stack& stack_namer::read(stack_id stack) {
  const auto [entry, is_new] = read_.try_emplace(stack);
  if (!is_new) return entry->second;
  parsed_stack& parsed = entry->second;
  std::string via;
  const std::span<const stack_frame> stored = stacks_.frames_of(stack);
  for (const stack_frame& frame : tail_calls_ ? tail_calls_->with_tail_calls(stored)
                                              : std::vector(stored.begin(), stored.end()))
    read_frame(frame, parsed, via);
  if (parsed.users_frames.empty()) {
    parsed.users_frames.swap(parsed.installed_frames);
    parsed.users_lines = std::move(parsed.installed_lines);
  }
  return parsed;
}

void stack_namer::learn(const std::vector<stack_use>& uses) {
  identify_initializers(uses);
  for (const stack_use& use : uses) {
    wrappers_[use.measure].add(read(use.stack).users_lines, use.usage);
    learned_.emplace(use.stack, use.measure);
  }
}

void stack_namer::identify_initializers(const std::vector<stack_use>& uses) {
  struct constructor_call {
    std::size_t frames_from_outside = 0;
    std::map<stack_id, std::int64_t> sizes;  // stacks are numbered by their first use
  };
  std::map<std::pair<gauge, std::string>, constructor_call> calls;  // by the call path
  for (const stack_use& use : uses) {
    const std::vector<code_line>& lines = read(use.stack).users_lines;
    std::string call_path;
    for (std::size_t outer = 1; counts_bytes(use.measure) && outer <= lines.size(); ++outer) {
      call_path += lines[lines.size() - outer].position + ";";
      if (!is_constructor(lines[lines.size() - outer].name)) continue;
      constructor_call& call = calls[{use.measure, call_path}];
      call.frames_from_outside = outer;
      call.sizes[use.stack] = use.usage.bytes;
    }
  }
  for (const auto& [call_path, call] : calls)
    assign_initializers(call.sizes, call.frames_from_outside);
}

void stack_namer::assign_initializers(const std::map<stack_id, std::int64_t>& sizes_by_stack,
                                      std::size_t frames_from_outside) {
  const parsed_stack& first = read(sizes_by_stack.begin()->first);
  const stack_line& head =
      first.site.stack[first.users_frames[first.users_frames.size() - frames_from_outside].depth];
  const std::vector<initializer> list =
      initializers_at(sources_.lines_from(head.file, head.line), head.line);
  std::vector<std::int64_t> sizes;
  sizes.reserve(sizes_by_stack.size());
  for (const auto& [stack, bytes] : sizes_by_stack) sizes.push_back(bytes);

  auto block = sizes_by_stack.begin();
  for (const std::optional<std::size_t>& match : match_initializers(list, sizes)) {
    parsed_stack& parsed = read((block++)->first);
    if (!match) continue;
    const std::size_t frame = parsed.users_frames.size() - frames_from_outside;
    parsed.users_frames[frame].member = list[*match];
    parsed.users_lines[frame].position += fmt::format("#{}", *match);
  }
}

void stack_namer::learn_if_new(stack_id stack, gauge measure) {
  if (learned_.emplace(stack, measure).second) wrappers_[measure].add(read(stack).users_lines, {});
}

call_site stack_namer::site_of(stack_id stack, gauge measure) {
  block_group group{.measure = measure};
  learn_if_new(stack, measure);
  name_group(stack, group);
  return group.site;
}

std::vector<stack_line> stack_namer::users_frames_of(stack_id stack) {
  const parsed_stack& parsed = read(stack);
  std::vector<stack_line> frames;
  frames.reserve(parsed.users_frames.size());
  for (const users_frame& frame : parsed.users_frames)
    frames.push_back(parsed.site.stack[frame.depth]);
  return frames;
}

std::vector<stack_line> stack_namer::path_to(stack_id stack, const call_site& site) {
  const parsed_stack& parsed = read(stack);
  std::map<std::size_t, stack_line, std::greater<>> by_depth;
  for (const users_frame& frame : parsed.installed_frames)
    by_depth[frame.depth] = parsed.site.stack[frame.depth];
  // The wrappers inside the site's line are left out, and that line may be a member's initializer.
  const auto own = std::ranges::find_if(parsed.users_frames, [&](const users_frame& frame) {
    const stack_line& line = parsed.site.stack[frame.depth];
    return line.function == site.own.function &&
           site.own.line == (frame.member ? frame.member->line : line.line);
  });
  for (auto frame = own; frame != parsed.users_frames.end(); ++frame)
    by_depth[frame->depth] = frame == own ? site.own : parsed.site.stack[frame->depth];
  std::vector<stack_line> frames;
  frames.reserve(by_depth.size());
  for (auto& [depth, frame] : by_depth) frames.push_back(std::move(frame));
  return frames;
}

std::optional<call_site> stack_namer::line_in_library(stack_id stack, const call_site& site) {
  const parsed_stack& parsed = read(stack);
  if (site.stack.empty() || parsed.installed_frames.empty() || parsed.users_frames.empty() ||
      parsed.installed_frames.front().depth > parsed.users_frames.front().depth)
    return std::nullopt;
  call_site inside = site;
  inside.caller = site.own;
  inside.own = site.stack[parsed.installed_frames.front().depth];
  const auto lines = sources_.lines_from(inside.own.file, inside.own.line);
  inside.text = lines.empty() ? "" : as_shown(lines.front());
  return inside;
}

void stack_namer::name_group(stack_id stack, block_group& group) {
  const parsed_stack& parsed = read(stack);
  call_site& site = group.site = parsed.site;
  std::string name = group.measure == gauge::pooled ? "(the pool's total)" : "(unknown caller)";
  std::string place;
  if (!parsed.users_frames.empty()) {
    // Rounding has the stack of the blocks that caused it.
    const gauge measure = is_exact(group.measure) ? group.measure : gauge::allocated;
    const std::size_t own = wrappers_[measure].first_own_line(parsed.users_lines, measure);
    const users_frame& frame = parsed.users_frames[own];
    site.own = site.stack[frame.depth];
    site.via = parsed.is_in_backward_pass ? backward_pass : frame.via;
    if (frame.member) {
      site.own.line = frame.member->line;
      site.text = as_shown(frame.member->text);
    } else if (const auto lines = sources_.lines_from(site.own.file, site.own.line);
               !lines.empty()) {
      site.text = as_shown(lines.front());
    }
    site.may_be_stale = is_newer_than(site.own.file, frame.module_path);
    if (own + 1 < parsed.users_frames.size())
      site.caller = site.stack[parsed.users_frames[own + 1].depth];
    name = site.own.function;
    place = place_of(site);
  } else if (parsed.is_in_backward_pass || !parsed.innermost_library.empty()) {
    name = parsed.is_in_backward_pass ? backward_pass : parsed.innermost_library;
    place = "inside " + name;
  } else if (!parsed.first_unnamed.empty()) {
    name = site.own.module = parsed.unnamed_module;
    place = parsed.first_unnamed;
  }
  if (group.place.empty()) group.place = place;
  if (!group.name.empty()) return;
  group.name = name;
  const bool is_stripped = site.own.function.empty() && !site.own.module.empty();
  group.statement = is_stripped ? unknown_statement : site.text;
}

}  // namespace vramledger
