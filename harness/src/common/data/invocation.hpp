#pragma once

#include <functional>
#include <string>
#include <vector>

namespace vramledger {

// What a program was given, in a form that is the same in every checkout.
struct invocation {
  struct input {
    std::string name;  // the last part of its path
    std::string hash;
    bool operator==(const input&) const = default;
  };

  std::string
      program;  // it may be renamed, and serves only to tell a launcher's words from its own
  std::vector<std::string> arguments;          // with each path made portable
  std::vector<std::string> variables;          // NAME=HASH, since a value may be a secret
  std::vector<std::string> ignored_arguments;  // globs
  std::vector<std::string> suppressions;       // sorted, as the inputs are
  std::vector<input> inputs;
  std::string step_range;  // if the user named one
};

// A word can be "--deck=decks/a.in", or a whole line of shell.
std::string with_paths_replaced(std::string_view word,
                                const std::function<std::string(std::string_view)>& replace);
// Each path becomes its last part.
std::string with_paths_cut(std::string_view word);

// A glob with a space, such as "--seed *", may also match a word and the next.
std::vector<bool> words_matching(const std::vector<std::string>& words, const std::string& glob);
invocation without_ignored(invocation given, const std::vector<std::string>& globs);

}  // namespace vramledger
