#pragma once

#include <atomic>
#include <unordered_map>
#include <vector>

#include "ledger/ledger.hpp"
#include "nvml/nvml.hpp"
#include "watch/record.hpp"

namespace vramledger {

// The GPUs that this process uses, numbered in the order of first use, and their readings.
class cards {
 public:
  cards(process_record& record, ledger& books) : record_(record), books_(books) {}

  [[gnu::noinline]] device_id of_ordinal(int ordinal);
  // Before any CUDA call, the first card to be used.
  device_id any();
  device_id of_context(std::uint64_t context);
  [[nodiscard]] bool knows(std::uint64_t context) const {
    return context != 0 && (context == latest_context_.first || contexts_.contains(context));
  }
  void forget_context(std::uint64_t context);

  // Identifies new cards and reads their bare contexts. Not while a context is being made.
  void settle() {
    if (unsettled_) settle_new_cards();
  }
  // Dropped if another thread is inside a call that the ledger has not heard the end of.
  void read(range_id range, int own_calls_in_flight);
  void stop_reading() { stopped_ = true; }

  // Only the first may be called without the tracker's lock.
  void call_began() { calls_begun_.fetch_add(1); }
  void call_ended() { ++calls_ended_; }

 private:
  struct card {
    std::optional<int> ordinal;
    bool identified = false;
    bool bare_context_read = false;
    int contexts = 0;
    std::optional<nvml_card> gauge;
  };

  void identify(device_id device);
  [[gnu::noinline]] void settle_new_cards();

  process_record& record_;
  ledger& books_;
  std::vector<card> cards_;
  std::unordered_map<std::uint64_t, device_id> contexts_;
  std::pair<std::uint64_t, device_id> latest_context_;
  std::atomic<std::int64_t> calls_begun_{0};
  std::int64_t calls_ended_ = 0;
  bool unsettled_ = false;
  bool stopped_ = false;
};

}  // namespace vramledger
