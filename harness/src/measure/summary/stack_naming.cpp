#include "measure/summary/stack_naming.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "common/base/glob.hpp"
#include "common/base/posix.hpp"
#include "common/known/function_names.hpp"
#include "common/known/libraries.hpp"
#include "common/known/pools.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

constexpr const char* backward_pass = "the backward pass";

// A static cudart lies in the user's own file, and so does whatever a header has put there.
bool is_users(const source_frame& frame) {
  const std::string& name = frame.function;
  return !name.empty() && !(frame.file.empty() && is_cuda_call(name)) &&
         !is_foreign_function(name) && !is_system_header(frame.file);
}

bool is_header(const std::string& file) {
  return matches_any(spellings("*.h", "*.H", "*.hh", "*.hpp", "*.hxx", "*.cuh", "*.inl"), file);
}

// It is installed, and its sources are not here.
bool is_someone_elses(const std::string& module_path, const std::string& source_file) {
  std::error_code missing;
  return matches_any(installed_modules, module_path) &&
         !std::filesystem::exists(source_file, missing);
}

// The frames between a pool's report of a block and the watcher are those of our library or NVTX.
bool may_pass_on_a_report(const stack_line& frame) {
  return frame.function.empty() || begins_with_any(frame.function, spellings("vramledger", "nvtx"));
}

// Other code may report a block beside its own use of it.
bool hands_out_blocks(const source_frame& function) {
  return function.returns_address ||
         has_word(function.function, spellings("alloc", "pool", "arena", "take", "get", "acquire"));
}

std::string pool_kept_by(const std::string& module_path, const std::string& function) {
  for (const known_pool& pool : known_pools) {
    if (matches_any(pool.modules, module_path) || matches_any(std::array{pool.functions}, function))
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

// A library's many frames without names tell no more than one does.
void add_to_stack(std::vector<stack_line>& stack, const source_frame& frame,
                  std::string_view module) {
  stack_line line{stored_form_of(frame.function), frame.line > 0 ? stored_form_of(frame.file) : "",
                  frame.line, stored_form_of(module)};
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

void stack_namer::add_users_frame(read_stack& into, users_frame frame, code_line line) const {
  const bool calls_named_wrapper =
      !into.users_lines.empty() && is_named_wrapper(into.users_lines.back().name);
  if (calls_named_wrapper) {
    into.users_frames.clear();
    into.users_lines.clear();
  }
  into.users_frames.push_back(std::move(frame));
  into.users_lines.push_back(std::move(line));
}

void stack_namer::read_named_frame(const stack_frame& frame, read_stack& into, std::string& via) {
  const std::string function(stacks_.texts[frame.function]);
  const std::string file(stacks_.texts[frame.file]);
  add_to_stack(into.site.stack, {function, file, frame.line}, "");
  if (function == backward_pass_frame) {
    into.is_in_backward_pass = true;
    return;
  }
  const auto [known, is_new] = script_kinds_.try_emplace(frame.file);
  if (is_new) known->second = kind_of_script(file);
  const users_frame place{into.site.stack.size() - 1, "", via};
  const code_line line{function, file + ":" + function, fmt::format("{}:{}", file, frame.line)};
  if (known->second == script_kind::users) return add_users_frame(into, place, line);
  if (known->second == script_kind::installed) {
    into.installed_frames.push_back(place);
    into.installed_lines.push_back(line);
  }
  const std::string package = stored_form_of(package_of(file));
  if (package.empty()) return;
  if (into.users_frames.empty()) via = package;
  if (into.innermost_library.empty()) into.innermost_library = package;
}

// `via` is the outermost library so far, which the user's next frame has called.
void stack_namer::read_frame(const stack_frame& frame, read_stack& into, std::string& via) {
  if (frame.module == no_module) return read_named_frame(frame, into, via);
  const loaded_module& module = stacks_.modules[frame.module];
  const std::string path(stacks_.texts[module.path]);
  const std::string_view file_name = base_name(path);
  library_kind kind = look_up_library(file_name).kind;
  const std::vector<source_frame> functions = frames_ != nullptr && has_lines_worth_reading(kind)
                                                  ? frames_->functions_at(stacks_, frame)
                                                  : std::vector<source_frame>(1);
  if (kind == library_kind::unknown && is_someone_elses(path, functions.back().file))
    kind = library_kind::runtime;

  call_site& site = into.site;
  for (const source_frame& function : functions) {
    // What cuBLAS takes for itself is no part of the pool of a framework that calls it.
    if (site.pool.empty() && site.caching_library.empty())
      site.pool = pool_kept_by(path, function.function);
    const bool is_first_call = via.empty() && std::ranges::all_of(site.stack, may_pass_on_a_report);
    add_to_stack(site.stack, function, file_name);
    if (kind != library_kind::unknown || !is_users(function)) continue;
    add_users_frame(into, {site.stack.size() - 1, path, via},
                    {function.function, function.file + ":" + function.symbol,
                     function.file.empty() ? std::to_string(frame.address)
                                           : fmt::format("{}:{}", function.file, function.line),
                     is_header(function.file), is_first_call && hands_out_blocks(function)});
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

stack_namer::read_stack& stack_namer::read(stack_id stack) {
  const auto [entry, is_new] = read_.try_emplace(stack);
  if (!is_new) return entry->second;
  read_stack& whole = entry->second;
  std::string via;
  const std::span<const stack_frame> stored = stacks_.frames_of(stack);
  for (const stack_frame& frame : tail_calls_ ? tail_calls_->with_tail_calls(stored)
                                              : std::vector(stored.begin(), stored.end()))
    read_frame(frame, whole, via);
  if (whole.users_frames.empty()) {
    whole.users_frames = std::move(whole.installed_frames);
    whole.users_lines = std::move(whole.installed_lines);
  }
  return whole;
}

void stack_namer::learn(const std::vector<stack_use>& uses) {
  tell_initializers_apart(uses);
  for (const stack_use& use : uses) {
    wrappers_[use.measure].add(read(use.stack).users_lines, use.habit);
    learned_.emplace(use.stack, use.measure);
  }
}

void stack_namer::tell_initializers_apart(const std::vector<stack_use>& uses) {
  struct constructor_call {
    std::size_t frames_from_outside = 0;
    std::map<stack_id, std::int64_t> sizes;  // stacks are numbered by their first use
  };
  std::map<std::pair<gauge, std::string>, constructor_call> calls;  // by the way to the constructor
  for (const stack_use& use : uses) {
    const std::vector<code_line>& lines = read(use.stack).users_lines;
    std::string way;
    for (std::size_t outer = 1; counts_bytes(use.measure) && outer <= lines.size(); ++outer) {
      way += lines[lines.size() - outer].position + ";";
      if (!is_constructor(lines[lines.size() - outer].name)) continue;
      constructor_call& call = calls[{use.measure, way}];
      call.frames_from_outside = outer;
      call.sizes[use.stack] = use.habit.bytes;
    }
  }
  for (const auto& [way, call] : calls) assign_initializers(call.sizes, call.frames_from_outside);
}

void stack_namer::assign_initializers(const std::map<stack_id, std::int64_t>& sizes_by_stack,
                                      std::size_t frames_from_outside) {
  const read_stack& first = read(sizes_by_stack.begin()->first);
  const stack_line& head =
      first.site.stack[first.users_frames[first.users_frames.size() - frames_from_outside].depth];
  const std::vector<initializer> list =
      initializers_at(sources_.lines_from(head.file, head.line), head.line);
  std::vector<std::int64_t> sizes;
  sizes.reserve(sizes_by_stack.size());
  for (const auto& [stack, bytes] : sizes_by_stack) sizes.push_back(bytes);

  auto block = sizes_by_stack.begin();
  for (const std::optional<std::size_t>& match : match_initializers(list, sizes)) {
    read_stack& whole = read((block++)->first);
    if (!match) continue;
    const std::size_t frame = whole.users_frames.size() - frames_from_outside;
    whole.users_frames[frame].member = list[*match];
    whole.users_lines[frame].position += fmt::format("#{}", *match);
  }
}

call_site stack_namer::site_of(stack_id stack, gauge measure) {
  block_group as_if_made{.measure = measure};
  if (learned_.emplace(stack, measure).second) wrappers_[measure].add(read(stack).users_lines, {});
  name_group(stack, as_if_made);
  return as_if_made.site;
}

void stack_namer::name_group(stack_id stack, block_group& group) {
  const read_stack& whole = read(stack);
  call_site& site = group.site = whole.site;
  std::string name = group.measure == gauge::pooled ? "(the pool's total)" : "(unknown caller)";
  std::string place;
  if (!whole.users_frames.empty()) {
    // Rounding has the stack of the blocks that it is for.
    const gauge measure = is_exact(group.measure) ? group.measure : gauge::allocated;
    const std::size_t own =
        wrappers_[measure].first_own_line(whole.users_lines, measure == gauge::pooled);
    const users_frame& frame = whole.users_frames[own];
    site.own = site.stack[frame.depth];
    site.via = whole.is_in_backward_pass ? backward_pass : frame.via;
    if (frame.member) {
      site.own.line = frame.member->line;
      site.text = as_shown(frame.member->text);
    } else if (const auto lines = sources_.lines_from(site.own.file, site.own.line);
               !lines.empty()) {
      site.text = as_shown(lines.front());
    }
    site.may_be_stale = is_newer_than(site.own.file, frame.module_path);
    if (own + 1 < whole.users_frames.size())
      site.caller = site.stack[whole.users_frames[own + 1].depth];
    name = site.own.function;
    place = place_of(site);
  } else if (whole.is_in_backward_pass || !whole.innermost_library.empty()) {
    name = whole.is_in_backward_pass ? backward_pass : whole.innermost_library;
    place = "inside " + name;
  } else if (!whole.first_unnamed.empty()) {
    name = site.own.module = whole.unnamed_module;
    place = whole.first_unnamed;
  }
  if (group.place.empty()) group.place = place;
  if (!group.name.empty()) return;
  group.name = name;
  const bool is_stripped = site.own.function.empty() && !site.own.module.empty();
  group.statement = is_stripped ? unknown_statement : site.text;
}

}  // namespace vramledger
