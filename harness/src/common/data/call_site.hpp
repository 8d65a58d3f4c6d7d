#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace vramledger {

// One frame of a call stack. Fields that are unknown are empty.
struct stack_line {
  std::string function;
  std::string file;
  int line = 0;
  std::string module;  // the program's or library's file name
};

// The source line that a program's blocks are blamed on. It is empty for a script.
struct call_site {
  [[nodiscard]] bool has_line() const { return !own.file.empty(); }

  stack_line own;     // the innermost frame of the user's code that is not an allocation wrapper
  stack_line caller;  // the user's frame that called `own`; empty if there are several
  std::string text;   // the source text of `own`, if its file could be read
  bool may_be_stale = false;    // the source file is newer than the program
  std::string via;              // the library that `own` called, if any
  std::string caching_library;  // the innermost library on the stack that may cache its allocations
  std::string pool;             // the known pool that allocated the blocks as its chunks
  std::string possible_pool;    // a function or library on the stack that may be an unknown pool
  std::string kept_by;          // what keeps the blocks alive, if they pile up in Python
  std::vector<stack_line> stack;  // all frames, innermost first
};

}  // namespace vramledger
