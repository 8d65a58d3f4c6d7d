#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/glob.hpp"
#include "common/base/names.hpp"

// How to run and watch a user's program, as its case file or the flags of `exec` describe it.

namespace vramledger {

// Keeps the blocks of the matching ranges, libraries, functions or lines from being gated.
struct suppression {
  enum class target : std::uint8_t { range, library, function, line, any };
  target kind = target::any;
  std::string pattern;

  // "library:libcublas*", or a bare pattern for any kind.
  static suppression parse(const std::string& text);
  [[nodiscard]] std::string text() const;
  // Whether it matches the name of something of the kind `named`.
  [[nodiscard]] bool matches(target named, const std::string& name) const;
};

constexpr auto names_of(suppression::target) {
  return spellings("range", "library", "function", "line", "any");
}

inline suppression suppression::parse(const std::string& text) {
  const std::size_t colon = text.find(':');
  const auto kind =
      colon == std::string::npos ? std::nullopt : named<target>(text.substr(0, colon));
  return kind ? suppression{*kind, text.substr(colon + 1)} : suppression{target::any, text};
}

inline std::string suppression::text() const {
  return std::string(name_of(kind)) + ":" + pattern;
}

// A range matches by the end of its path.
inline bool matches_range(const std::string& pattern, const std::string& path) {
  return !pattern.empty() && (glob_matches(pattern, path) || glob_matches("*/" + pattern, path));
}

// The name of a line, for `suppression::matches`.
inline std::string name_of_line(std::string_view file, int line) {
  return std::string(file) + ":" + std::to_string(line);
}

// A library matches with or without its ".so", and a line with or without its folders. A bare
// pattern names a line only if it ends in a number, or "solver*" would match all of solver.cpp.
inline bool suppression::matches(target named, const std::string& name) const {
  if (kind != named && kind != target::any) return false;
  if (named == target::range) return matches_range(pattern, name);
  if (named == target::line)
    return (kind == named || pattern.find_last_of("0123456789") + 1 == pattern.size()) &&
           matches_range(pattern, name);
  return glob_matches(pattern, name) ||
         (named == target::library && glob_matches(pattern + ".so*", name));
}

// A program that runs until it is stopped. Both fields are shell commands.
struct server_load {
  std::string load;   // sends the requests
  std::string ready;  // is tried until it succeeds, before the load starts; may be empty
};

// A server's blocks lie in these two ranges, around any of its own.
inline constexpr std::string_view startup_range = "startup";
inline constexpr std::string_view load_range = "load";

// The user's choice of what a step is. At most one field is set. If none is, the program's own
// marks are the steps, or failing those a loop that is found from its launches.
struct step_choice {
  std::string range;   // --step
  std::string kernel;  // --step-kernel
  bool none = false;   // --no-step

  [[nodiscard]] int choices() const {
    return (range.empty() ? 0 : 1) + (kernel.empty() ? 0 : 1) + (none ? 1 : 0);
  }
};

struct program {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::string folder;  // its working directory
  step_choice step;
  std::optional<std::int64_t> least_steps;  // a run with fewer steps is a fault
  std::optional<std::int64_t> warmup;
  std::vector<suppression> suppressions;
  // The owners of a cache that takes whatever memory is left. They are suppressed too.
  std::vector<suppression> elastic;
  std::optional<server_load> server;
  std::vector<std::string> wrappers;  // globs of functions that allocate for their callers
  // Files whose contents the baseline depends on, relative to `folder`.
  std::vector<std::string> inputs;
  std::vector<std::string> opaque_pools;       // `known_pools` that may stay untracked
  std::vector<std::string> ignored_arguments;  // globs
  bool is_traced = false;                      // keep every allocation and free, for `record`
  bool is_profiled = false;                    // there will be no verdict
  bool is_test = false;                        // CTest runs it, and decides whether it ended well
  std::string output_file;                     // receives the program's output, unless empty
};

}  // namespace vramledger
