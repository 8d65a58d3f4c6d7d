#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "common/data/gauge.hpp"

namespace vramledger {

// Whether any of the words is part of the name, ignoring case.
bool has_word(const std::string& name, std::span<const std::string_view> words);

// One of the user's frames.
struct code_line {
  std::string name;      // of the function, as a person reads it
  std::string function;  // differs between overloads, and between a template's instances
  std::string position;  // the file and line, or without those the address
  bool is_in_header = false;
  // It reports the block directly, and looks like a function that returns a block to its caller.
  bool may_be_in_a_pool = false;
};

// The size and the lifetime of one stack's blocks.
struct block_usage {
  enum class lifetime : std::uint8_t { temporary, stays, grows };

  std::int64_t bytes = 0;  // of a block
  lifetime kept = lifetime::temporary;
};

// Finds allocation wrappers, whose callers are the lines to blame. Having several callers does not
// make a function a wrapper: a routine that is called from two places and leaks its own temporary
// is itself at fault. The test is whether the callers decide the size and the lifetime.
class wrapper_finder {
 public:
  // A stack's frames, innermost first. Add all stacks before asking about any.
  void add(std::span<const code_line> stack, block_usage usage);
  // The index of the first frame that is not a wrapper. The stack must not be empty. Blocks of the
  // gauge `pooled` are reported from inside their pool, whose function is skipped too.
  [[nodiscard]] std::size_t first_own_line(std::span<const code_line> stack,
                                           gauge measure = gauge::allocated) const;

 private:
  struct line_use {
    std::set<std::string> callers;
    std::set<std::int64_t> sizes;
    std::set<block_usage::lifetime> lifetimes;
  };

  [[nodiscard]] std::size_t lines_in_one_call(const code_line& line) const;
  [[nodiscard]] bool serves_its_callers(const code_line& line, bool is_innermost) const;
  [[nodiscard]] const line_use& use_of(const code_line& line) const;

  std::map<std::pair<std::string, std::string>, line_use> uses_;  // by name and position
  // By function and caller: the lines of that function through which that caller allocates.
  std::map<std::pair<std::string, std::string>, std::set<std::string>> lines_reached_;
};

}  // namespace vramledger
