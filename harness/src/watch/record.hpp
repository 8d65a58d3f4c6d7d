#pragma once

#include "ledger/state.hpp"

// The file that a watched process keeps up to date and the launcher reads afterwards. Both come
// from one build, so the layout is no stored format.

namespace vramledger {

// How the launcher configures the watcher.
namespace watch_variable {
inline constexpr const char* folder = "VRAMLEDGER_WATCH_FOLDER";
inline constexpr const char* step = "VRAMLEDGER_WATCH_STEP";
inline constexpr const char* warmup = "VRAMLEDGER_WATCH_WARMUP";
inline constexpr const char* suppress = "VRAMLEDGER_WATCH_SUPPRESS";  // one on each line
inline constexpr const char* cuda_injection = "CUDA_INJECTION64_PATH";
inline constexpr const char* nvtx_injection = "NVTX_INJECTION64_PATH";
}  // namespace watch_variable

inline constexpr const char* watcher_file_name = "libvramledger_watch.so";

template <std::size_t Size>
struct fixed_text {
  void set(std::string_view text) {
    bytes.fill(0);
    text.copy(bytes.data(), Size - 1);
  }
  [[nodiscard]] std::string_view view() const {
    return {bytes.data(), strnlen(bytes.data(), Size)};
  }

  std::array<char, Size> bytes;
};

struct call_stack {
  static constexpr std::size_t depth = 32;
  std::uint32_t size;
  std::array<std::uint64_t, depth> addresses;  // innermost first, each inside its call instruction
  std::array<std::uint16_t, depth> modules;
};

struct loaded_module {
  fixed_text<1024> path;
  std::uint64_t base;
};

struct card_record {
  fixed_text<128> name;
  fixed_text<64> uuid;
  std::int64_t capacity;
};

struct counted_term {
  fixed_text<128> name;
  std::int64_t bytes;
  std::uint8_t device;
};

struct process_record {
  static constexpr std::size_t most_modules = 512;
  static constexpr std::size_t most_terms = 1024;

  std::uint64_t signature;  // written last
  std::int64_t pid;
  std::int64_t start_ticks;
  std::int64_t rank;  // negative outside a job
  std::int64_t ranks;
  fixed_text<256> executable;

  std::uint8_t saw_cuda;
  std::uint8_t ended;
  fixed_text<256> failure;  // why the figures are not whole
  fixed_text<32> known_pool;
  std::int64_t refused_bytes;  // of the latest allocation that ran out of memory

  fixed_text<96> driver;
  std::int32_t toolkit;
  std::uint8_t loads_eagerly;
  std::array<card_record, limits::devices> cards;

  std::uint32_t term_count;
  std::uint32_t module_count;
  std::array<counted_term, most_terms> terms;
  std::array<loaded_module, most_modules> modules;
  ledger_state ledger;
  std::array<call_stack, limits::accounts> stacks;  // by site
};

inline constexpr std::uint64_t record_signature = 0x766c'6564'0100'0000U ^ sizeof(process_record);

}  // namespace vramledger
