#pragma once

#include <cstdint>
#include <string>

// The few questions that the watcher asks of the driver. A CUDA call inside a callback may hang, so
// each is asked on a thread of its own, for which the caller waits only so long. They throw if the
// driver gives no answer.

namespace vramledger {

// Before the first question. False if there is no driver.
bool bind_driver_queries();

struct card_description {
  std::string name;
  std::string uuid;
  std::int64_t capacity = 0;
  bool loads_eagerly = false;
};

card_description describe_card(int ordinal);

}  // namespace vramledger
