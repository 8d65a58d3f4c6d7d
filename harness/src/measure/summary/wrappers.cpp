#include "measure/summary/wrappers.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>

#include "common/base/names.hpp"
#include "common/known/function_names.hpp"

namespace vramledger {
namespace {

// A wrapper may allocate on this many lines, as a sparse matrix's constructor does.
constexpr std::size_t most_lines_in_a_wrapper = 3;
// A wrapper may allocate through this many nested helpers, each of which has only one caller.
constexpr std::size_t most_helpers = 2;

bool is_named_like_an_allocator(const std::string& name) {
  constexpr auto words =
      spellings("alloc", "resize", "reserve", "make", "create", "operator=", "operator new");
  return is_constructor(name) || has_word(name.substr(name.rfind(':') + 1), words);
}

}  // namespace

bool has_word(const std::string& name, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return strcasestr(name.c_str(), std::string(word).c_str()) != nullptr;
  });
}

void wrapper_finder::add(std::span<const code_line> stack, block_usage usage) {
  for (std::size_t depth = 0; depth < stack.size(); ++depth) {
    const code_line& line = stack[depth];
    const std::string caller = depth + 1 < stack.size() ? stack[depth + 1].position : "";
    line_use& use = uses_[{line.name, line.position}];
    use.callers.insert(caller);
    use.sizes.insert(usage.bytes);
    use.lifetimes.insert(usage.kept);
    lines_reached_[{line.function, caller}].insert(line.position);
  }
}

const wrapper_finder::line_use& wrapper_finder::use_of(const code_line& line) const {
  return uses_.at({line.name, line.position});
}

std::size_t wrapper_finder::lines_in_one_call(const code_line& line) const {
  std::size_t most = 1;
  for (const std::string& caller : use_of(line).callers) {
    const auto reached = lines_reached_.find({line.function, caller});
    if (reached != lines_reached_.end()) most = std::max(most, reached->second.size());
  }
  return most;
}

bool wrapper_finder::serves_its_callers(const code_line& line, bool is_innermost) const {
  using enum block_usage::lifetime;
  const line_use& use = use_of(line);
  if (use.callers.size() < 2) return false;
  const bool sizes_differ = use.sizes.size() > 1;
  const bool has_allocator_name = is_named_like_an_allocator(line.name);
  if (const std::size_t lines = lines_in_one_call(line); lines > 1)
    return has_allocator_name && sizes_differ && lines <= most_lines_in_a_wrapper;
  if (has_allocator_name) return true;
  if (use.lifetimes == std::set{grows}) return false;  // it leaks whoever calls it
  return sizes_differ || use.lifetimes.contains(stays) ||
         (is_innermost && use.lifetimes.contains(grows));
}

std::size_t wrapper_finder::first_own_line(std::span<const code_line> stack, gauge measure) const {
  std::size_t own = 0;
  for (std::size_t depth = 0; depth + 1 < stack.size() && depth <= own + most_helpers; ++depth) {
    const code_line& line = stack[depth];
    // An allocator in a header is meant for many callers, even if this run has only one.
    const bool is_generic = depth == own && line.is_in_header && lines_in_one_call(line) == 1 &&
                            is_named_like_an_allocator(line.name);
    const bool is_the_pool = measure == gauge::pooled && line.may_be_in_a_pool &&
                             lines_in_one_call(line) <= most_lines_in_a_wrapper;
    if (is_the_pool || is_generic || serves_its_callers(line, depth == 0)) {
      own = depth + 1;
    } else if (use_of(line).callers.size() > 1 || lines_in_one_call(line) > 1) {
      break;
    }
  }
  return own;
}

}  // namespace vramledger
