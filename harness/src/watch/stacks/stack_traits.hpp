#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>

#include "common/data/event.hpp"
#include "common/known/pools.hpp"

namespace vramledger {

// What a call stack tells of the blocks that come from it. It fits two bytes, since every
// allocation gets a copy.
struct stack_traits {
  void add(stack_traits outer) {
    is_tuning |= outer.is_tuning;
    is_first_use |= outer.is_first_use;
  }

  std::uint8_t pool = 0;  // the place in `known_pools`, from 1, of the one that calls the driver
  bool has_pinned_cache : 1 = false;
  bool is_in_caching_library : 1 = false;
  bool makes_workspace : 1 = false;
  bool takes_scratch : 1 = false;
  bool is_tuning : 1 = false;
  bool is_first_use : 1 = false;
  bool starts_worker : 1 = false;
};

// A machine frame, by its library's path.
struct located_frame {
  std::string module;
  std::uint64_t address = 0;
};

// Frames come innermost first.
class trait_reader {
 public:
  stack_traits of(std::span<const located_frame> frames);
  static stack_traits of(std::span<const named_frame> frames);

 private:
  const std::string& symbol_at(const located_frame& frame);
  bool makes_workspace(const located_frame& frame, std::size_t depth, const known_pool& pool);
  bool takes_scratch(std::span<const located_frame> frames, const scratch_callers& callers);

  std::unordered_map<std::uint64_t, std::string> symbols_;  // by address
};

}  // namespace vramledger
