#pragma once

#include <cstdint>
#include <string>

// The watcher's own use of CUPTI and the driver.

namespace vramledger {

// Subscribes once for the process. Null, or why it cannot.
const char* watch_cuda() noexcept;

struct card_facts {
  std::string name;
  std::string uuid;
  std::int64_t capacity = 0;
  bool loads_eagerly = false;
};

// These throw.
int ordinal_of_context(std::uint64_t context);
card_facts facts_of_card(int ordinal);

}  // namespace vramledger
