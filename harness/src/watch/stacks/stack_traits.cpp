#include "watch/stacks/stack_traits.hpp"

#include "common/base/posix.hpp"
#include "common/known/libraries.hpp"
#include "common/known/pools.hpp"
#include "common/known/python.hpp"
#include "watch/stacks/dynamic_section.hpp"

namespace vramledger {
namespace {

library_kind kind_of(const located_frame& frame) {
  return look_up_library(base_name(frame.module)).kind;
}

std::uint8_t pool_with_module(const std::string& module) {
  const auto* found = std::ranges::find_if(
      known_pools, [&](const known_pool& pool) { return matches_any(pool.own_modules, module); });
  return found != known_pools.end() ? static_cast<std::uint8_t>(found - known_pools.begin() + 1)
                                    : 0;
}

}  // namespace

// Empty unless the function is exported.
const std::string& trait_reader::symbol_at(const located_frame& frame) {
  const auto [known, is_new] = symbols_.try_emplace(frame.address);
  if (!is_new) return known->second;
  const auto library = dynamic_section::of_library(frame.module);
  return known->second = library ? library->function_at(frame.address) : "";
}

bool trait_reader::makes_workspace(const located_frame& frame, std::size_t depth,
                                   const known_pool& pool) {
  return std::ranges::any_of(pool.workspaces, [&](const workspace_function& function) {
    return !function.module.empty() && depth < function.depth &&
           glob_matches(function.module, frame.module) &&
           glob_matches(function.symbol, symbol_at(frame));
  });
}

bool trait_reader::takes_scratch(std::span<const located_frame> frames,
                                 const scratch_callers& callers) {
  if (callers.module.empty()) return false;
  const auto caller = std::ranges::find_if(frames, [&](const located_frame& frame) {
    return !glob_matches(callers.of_module, frame.module);
  });
  return caller != frames.end() && glob_matches(callers.module, caller->module) &&
         !glob_matches(callers.except, symbol_at(*caller));
}

stack_traits trait_reader::of(std::span<const located_frame> frames) {
  while (!frames.empty() && kind_of(frames.front()) == library_kind::system)
    frames = frames.subspan(1);
  if (frames.empty()) return {};
  stack_traits found{.pool = pool_with_module(frames.front().module)};
  found.is_in_caching_library = kind_of(frames.front()) == library_kind::caching;
  found.takes_scratch =
      found.pool != 0 && takes_scratch(frames, known_pools.at(found.pool - 1).scratch);
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    if (kind_of(frames[depth]) == library_kind::python) break;
    found.has_pinned_cache |= matches_any(modules_with_pinned_caches, frames[depth].module);
    found.makes_workspace |=
        found.pool != 0 && makes_workspace(frames[depth], depth, known_pools.at(found.pool - 1));
  }
  return found;
}

stack_traits trait_reader::of(std::span<const named_frame> frames) {
  stack_traits found;
  for (const named_frame& frame : frames) {
    const std::string file(frame.file);
    const std::string function(frame.function);
    const auto matches = [&](const python_code& code) { return code.matches(file, function); };
    found.is_tuning |= std::ranges::any_of(tuning_code, matches);
    found.is_first_use |= std::ranges::any_of(first_use_code, matches);
    found.starts_worker |= matches(worker_start_code);
  }
  return found;
}

}  // namespace vramledger
