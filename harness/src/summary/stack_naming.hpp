#pragma once

#include <map>
#include <string>

#include "catalog/stack_table.hpp"
#include "data/measurement.hpp"
#include "symbols/symbolizer.hpp"

namespace vramledger {

// Finds the user's own line in each stack of a process.
class stack_namer {
 public:
  stack_namer(const stack_table& stacks, symbolizer& symbols)
      : stacks_(stacks), symbols_(symbols) {}

  // Gives a group its name and place. A label that the program gave it stays its name.
  void name_group(stack_id stack, block_group& group);

  // The file name of the innermost library on the stack that may keep memory; empty if none is.
  [[nodiscard]] std::string caching_library_on(stack_id stack) const;

 private:
  struct users_line {
    std::string function;  // or the library, if the stack has none of the user's
    std::string place;     // "exchange_halo (halo.cu:41)", with its caller and any library between
  };

  users_line find_users_line(stack_id stack);
  [[nodiscard]] std::string_view library_of(const stack_frame& frame) const;
  std::vector<source_frame> functions_at(const stack_frame& frame);

  const stack_table& stacks_;
  symbolizer& symbols_;
  std::map<stack_id, users_line> found_;
};

}  // namespace vramledger
