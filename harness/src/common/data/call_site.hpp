#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace vramledger {

// One function on a call stack. What is not known is empty.
struct stack_line {
  std::string function;
  std::string file;
  int line = 0;
  std::string module;  // the program's or library's file name
};

// Where a program's blocks come from. A script's have none.
struct call_site {
  [[nodiscard]] bool has_line() const { return !own.file.empty(); }

  stack_line own;               // the first that is the user's, and no wrapper
  stack_line caller;            // empty if the line has several
  std::string text;             // of that line, if its file could be read
  bool may_be_stale = false;    // the file is newer than the program
  std::string via;              // the library that this line called
  std::string caching_library;  // the innermost on the stack that may keep what it takes
  std::string pool;             // the known allocator that took the blocks, to hand them out again
  std::vector<stack_line> stack;  // all of it, innermost first
};

}  // namespace vramledger
