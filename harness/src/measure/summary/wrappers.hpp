#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace vramledger {

// In any case, and anywhere in the name.
bool has_word(const std::string& name, std::span<const std::string_view> words);

// One of the user's frames.
struct code_line {
  std::string name;      // of the function, as a person reads it
  std::string function;  // tells overloads and instances of a template apart
  std::string position;  // the file and line, or without those the address
  bool is_in_header = false;
  // It calls us directly, and looks like a function that gives its caller a block.
  bool may_be_a_pools = false;
};

// What becomes of the blocks of one stack.
struct block_habit {
  enum class fate : std::uint8_t { temporary, stays, grows };

  std::int64_t bytes = 0;  // of a block
  fate end = fate::temporary;
};

// A wrapper allocates for its callers, so the line to look at is theirs. Having several callers is
// not enough to be one: a routine that is called from two places and forgets its own temporary is
// itself at fault. What tells them apart is whether the callers decide the size and the lifetime.
class wrapper_finder {
 public:
  // A stack's frames, innermost first. Add all stacks before asking about any.
  void add(std::span<const code_line> stack, block_habit habit);
  // The place in the stack of the first frame that is no wrapper. The stack is not empty.
  // Blocks that `are_reported` come from a pool, which tells us of them in its own function.
  [[nodiscard]] std::size_t first_own_line(std::span<const code_line> stack,
                                           bool are_reported = false) const;

 private:
  struct line_use {
    std::set<std::string> callers;
    std::set<std::int64_t> sizes;
    std::set<block_habit::fate> fates;
  };

  [[nodiscard]] std::size_t lines_in_one_call(const code_line& line) const;
  [[nodiscard]] bool serves_its_callers(const code_line& line, bool is_innermost) const;
  [[nodiscard]] const line_use& use_of(const code_line& line) const;

  std::map<std::pair<std::string, std::string>, line_use> uses_;  // by name and position
  // By function and caller: the lines of that function through which that caller allocates.
  std::map<std::pair<std::string, std::string>, std::set<std::string>> lines_reached_;
};

}  // namespace vramledger
