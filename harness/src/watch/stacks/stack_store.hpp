#pragma once

#include <map>
#include <span>
#include <vector>

#include "common/contract/names_api.hpp"
#include "common/contract/watch_settings.hpp"
#include "ledger/catalog/stack_table.hpp"
#include "watch/core/patterns.hpp"
#include "watch/stacks/stack_cache.hpp"

namespace vramledger {

// Fills the stack table, with one row for each distinct call stack.
class stack_store {
 public:
  // Without `names`, suppressions of functions and lines match only those that a source has named.
  stack_store(stack_table& stacks, table_storage& storage, const watch_settings& settings,
              const names_api* names);

  stored_stack of_this_thread() {
    const void* frame = __builtin_frame_address(0);
    const stored_stack* known = cache_.recognise(frame);
    return known != nullptr ? *known : unwind_and_remember(frame);
  }
  stored_stack store(std::span<const named_frame> frames);
  // One stack of two parts. The inner one's machine frames end where the interpreter's begin.
  stored_stack joined(stored_stack inner, stored_stack outer);
  // A stack with one more machine frame, innermost.
  stack_id with_callee(std::uint64_t address, stack_id callers);

 private:
  stored_stack unwind_and_remember(const void* frame);
  stored_stack store(const std::vector<std::uint64_t>& addresses);
  std::vector<stack_frame> locate(std::span<const std::uint64_t> addresses);
  std::uint32_t module_row(const char* loaded_as, std::uint64_t base);
  [[nodiscard]] std::vector<stack_frame> frames_of_both(stack_id inner, stack_id outer) const;
  [[nodiscard]] std::string_view path_of(const stack_frame& frame) const;
  stack_traits traits_of(std::span<const stack_frame> frames);
  void add_unseen_modules();
  bool is_suppressed(std::span<const stack_frame> frames);
  [[nodiscard]] bool is_suppressed(const named_frame& frame) const;
  [[nodiscard]] bool has_room() const;
  stack_id add(std::span<const stack_frame> frames);
  text_id text_row(std::string_view text);

  stack_table& table_;
  table_storage& storage_;
  suppression_list libraries_;
  suppression_list functions_;
  suppression_list lines_;
  const names_api* names_;
  stack_cache cache_;
  trait_reader traits_;
  std::map<std::vector<std::uint64_t>, stored_stack> by_addresses_;
  std::unordered_multimap<std::size_t, stored_stack> by_named_frames_;  // by their rows' hash
  std::unordered_map<std::uint64_t, stack_id> by_parts_;
  // By the callers' stack: the address that it was last given, and the stack with that.
  std::vector<std::pair<std::uint64_t, stack_id>> with_callees_;
  std::map<std::pair<std::uint64_t, std::string>, std::uint32_t> modules_;  // by base and name
  std::map<std::string_view, text_id> texts_;
  std::uint64_t loads_seen_ = 0;
};

}  // namespace vramledger
