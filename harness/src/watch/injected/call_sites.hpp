#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "ledger/ledger.hpp"
#include "watch/injected/settings.hpp"
#include "watch/symbols.hpp"

namespace vramledger {

// Finds the site of each allocation, unwinding the stack as seldom as it can.
class call_sites {
 public:
  call_sites(process_record& record, ledger& books, const watch_settings& settings);

  // `key` lacks its call stack. With `exact` nothing is guessed from earlier calls.
  account_id site_of(const site_key& key, std::int64_t bytes, bool exact);
  // The same call site under a name that the program gives it.
  account_id labelled(account_id site, std::string_view name);

 private:
  // Allocations alike in range, size and depth of stack.
  struct habit {
    std::uint64_t calls = 0;
    account_id site = no_account;  // of the latest
    bool mixed = false;            // they come from more than one place
  };

  [[gnu::noinline]] account_id unwind(site_key key);
  call_stack locate(std::span<const std::uint64_t> addresses);
  std::optional<std::uint16_t> module_index(const std::string& path, std::uint64_t base);
  bool is_suppressed(const call_stack& stack);

  process_record& record_;
  ledger& books_;
  const watch_settings& settings_;
  bool suppresses_by_stack_;
  symbolizer symbols_{symbolizer::of::this_process};
  std::unordered_map<std::uint64_t, habit> habits_;
  std::unordered_map<range_id, std::size_t> habits_in_range_;
  std::unordered_map<std::uint64_t, account_id>
      successors_;  // the site that came next, by habit and site
  std::unordered_map<std::uint64_t, account_id> by_stack_;
  std::unordered_map<range_id, std::size_t> stacks_in_range_;
};

}  // namespace vramledger
