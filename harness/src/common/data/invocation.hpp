#pragma once

#include <functional>
#include <string>
#include <vector>

namespace vramledger {

// A program's arguments and inputs, in a form that is the same in every checkout. The gate compares
// it with the baseline's to see whether the workload has changed.
struct invocation {
  struct input {
    std::string name;  // the last part of its path
    std::string hash;
    bool operator==(const input&) const = default;
  };

  // It may be renamed, so the gate only uses it to find where a launcher's arguments end.
  std::string program;
  std::vector<std::string> arguments;          // with each path made portable
  std::vector<std::string> variables;          // NAME=HASH, since a value may be a secret
  std::vector<std::string> ignored_arguments;  // globs
  std::vector<std::string> suppressions;       // sorted
  std::vector<input> inputs;                   // sorted
  std::string step_range;                      // if the user named one
};

// Calls `replace` on each path in an argument, which may be "--deck=decks/a.in" or a shell command.
std::string with_paths_replaced(std::string_view word,
                                const std::function<std::string(std::string_view)>& replace);
// Cuts each path to its last part: "--deck=decks/a.in" gives "--deck=a.in".
std::string with_paths_cut(std::string_view word);

// For each word, whether it matches. A glob with a space, such as "--seed *", can also match two
// words in a row.
std::vector<bool> words_matching(const std::vector<std::string>& words, const std::string& glob);
invocation without_ignored(invocation given, const std::vector<std::string>& globs);

}  // namespace vramledger
