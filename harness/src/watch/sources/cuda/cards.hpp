#pragma once

#include <atomic>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/nvml/nvml.hpp"
#include "watch/core/intake.hpp"

namespace vramledger {

// The GPUs that this process uses, their contexts, and their readings.
class cards {
 public:
  // These two give a card its device id at its first use.
  device_id of_ordinal(intake& in, int ordinal);
  device_id of_context(intake& in, std::uint64_t context) {
    return context == latest_context_.first ? latest_context_.second : look_up_context(in, context);
  }
  [[nodiscard]] bool knows(std::uint64_t context) const {
    return context != 0 && (context == latest_context_.first || contexts_.contains(context));
  }
  // None for a context that we have not seen.
  std::optional<int> ordinal_of(std::uint64_t context);
  void forget_context(std::uint64_t context);
  [[nodiscard]] bool are_several() const { return cards_.size() > 1; }

  // In a container NVML may list the host's process ids, so another process can have our id there.
  // We are on no card's list until we make a context on it, so an entry that comes earlier is not
  // ours.
  void note_pid_clashes();
  // The same once more, at the last moment, since a program may wait long before it does.
  void before_making_context() {
    if (cards_.empty() && !std::exchange(is_making_first_context_, true)) note_pid_clashes();
  }

  // Identifies new cards and reads their bare contexts. Not while a context is being made.
  void settle(intake& in) {
    if (has_new_cards_or_contexts_) settle_new_cards(in);
  }
  void read(intake& in, range_id range);
  void stop_reading() { has_stopped_reading_ = true; }

  // A reading is dropped while a call that moves memory is under way: the driver's figure may
  // already hold a block whose callback has not run, which would then count twice. Only
  // `call_began` may be called outside the watcher.
  void call_began() { calls_begun_.fetch_add(1); }
  void call_ended() { ++calls_ended_; }

 private:
  struct card {
    int ordinal = 0;
    device_id device = 0;
    int contexts = 0;
    bool is_identified = false;
    bool has_had_a_context = false;
    std::optional<nvml_card> meter;
    std::optional<std::int64_t> bare_context;  // none while we have no figure for this process
  };

  device_id look_up_context(intake& in, std::uint64_t context);
  card& card_of(device_id device);
  void settle_new_cards(intake& in);
  static void identify(intake& in, card& which);
  void read_bare_context(intake& in, card& which);

  std::vector<card> cards_;
  std::unordered_map<std::uint64_t, device_id> contexts_;
  std::pair<std::uint64_t, device_id> latest_context_;
  std::atomic<std::int64_t> calls_begun_{0};
  std::int64_t calls_ended_ = 0;
  std::vector<nvml_card> with_pid_clash_;
  bool is_making_first_context_ = false;
  bool has_new_cards_or_contexts_ = false;
  bool has_stopped_reading_ = false;
};

}  // namespace vramledger
