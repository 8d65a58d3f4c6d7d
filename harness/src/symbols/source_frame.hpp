#pragma once

#include <string>

#include "symbols/function_names.hpp"

namespace vramledger {

struct source_frame {
  void set_symbol(std::string_view mangled) {
    symbol = mangled;
    function = readable_function_name(symbol);
  }

  std::string function;  // demangled, without its parameters; empty if unknown
  std::string file;
  int line = 0;
  std::string symbol;  // which tells overloads apart
};

}  // namespace vramledger
