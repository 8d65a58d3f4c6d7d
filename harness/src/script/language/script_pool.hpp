#pragma once

#include <vector>

#include "common/data/event.hpp"
#include "script/devices/device.hpp"

namespace vramledger {

// The pool that holds a script's pooled arrays. Like a framework's pool it takes chunks as needed,
// and keeps them until none of its arrays is live.
class script_pool {
 public:
  // `allowance` stands for fragments and idle blocks: at 0.15, 100 MiB of arrays make the pool hold
  // 115 MiB.
  script_pool(device& gpu, event_sink& sink, double allowance)
      : gpu_(gpu), sink_(sink), allowance_(allowance) {}

  // The address is made up: a pooled array takes up room, but no kernel can use it.
  std::uint64_t allocate(std::int64_t bytes);
  void release(std::int64_t bytes);
  [[nodiscard]] std::int64_t held() const { return held_; }

 private:
  device& gpu_;
  event_sink& sink_;
  double allowance_;
  std::vector<buffer> chunks_;
  std::int64_t live_ = 0;
  std::int64_t held_ = 0;
  std::uint64_t blocks_made_ = 0;
};

}  // namespace vramledger
