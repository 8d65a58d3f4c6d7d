#pragma once

#include <atomic>

#include "watch/sources/cuda/cards.hpp"
#include "watch/sources/cuda/graph_contents.hpp"
#include "watch/sources/cuda/physical_memory.hpp"

namespace vramledger {

// What the CUDA source must remember from one call to the next.
struct cuda_state final : polled_source {
  void catch_up(intake& in) override { physical.notice_closed_descriptors(in); }
  void read_driver(intake& in, range_id range) override { gpus.read(in, range); }
  bool captures_framework_step(intake& in) override {
    return graphs.capture_framework_step(in.now());
  }

  // The driver numbers modules, textures and surfaces within their context, so the key of one has
  // both the context's serial number and its own number.
  block_key key_within(std::uint64_t context, id_space space, std::uint32_t number) {
    const auto [known, is_new] = context_serials.try_emplace(context);
    if (is_new) known->second = ++latest_context_serial;
    return {.address = known->second << 32U | number, .space = space};
  }

  cards gpus;
  physical_memory physical;
  graph_contents graphs;
  kernel_names kernels;
  handle_table<placement> mem_pools;
  handle_table<int> cards_of_streams;  // by ordinal

  std::unordered_map<std::uint64_t, std::uint64_t> context_serials;  // by context
  std::uint64_t latest_context_serial = 0;

  // Opening another process's block again gives the same address, and needs one more close.
  struct opened_block {
    std::uint64_t context = 0;
    std::int64_t opens = 0;
  };
  std::unordered_map<std::uint64_t, opened_block> opened_blocks;  // by address
  // For each thread that is making a green context, the contexts that were announced meanwhile.
  std::unordered_map<const void*, std::vector<std::uint64_t>> unclassified_contexts;
  // The thread whose calls are for now libvramledger's own, and not the program's.
  std::atomic<const void*> unwatched_thread{nullptr};
  std::atomic<bool> is_exiting{false};  // so CUPTI may be gone
};

// The watcher owns it. Null until CUDA starts, and again in a forked child.
inline std::atomic<cuda_state*> followed_cuda_state{nullptr};

}  // namespace vramledger
