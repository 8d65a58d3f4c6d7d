#pragma once

#include <atomic>

#include "sources/cuda/cards.hpp"
#include "sources/cuda/graph_memory.hpp"
#include "sources/cuda/physical_memory.hpp"

namespace vramledger {

// What the CUDA source must remember from one call to the next.
struct cuda_state final : polled_source {
  void catch_up(intake& in) override { physical.notice_closed_descriptors(in); }
  void read_driver(intake& in, range_id range) override { gpus.read(in, range); }

  cards gpus;
  physical_memory physical;
  graph_memory graphs;
  handle_table<placement> pools;
  handle_table<int> cards_of_streams;  // by ordinal
};

// The watcher owns it. Null until CUDA starts, and again in a forked child.
inline std::atomic<cuda_state*> followed_cuda_state{nullptr};

}  // namespace vramledger
