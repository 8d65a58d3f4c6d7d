#include "watch/sources/cuda/cards.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "watch/sources/cuda/cupti.hpp"
#include "watch/sources/cuda/driver_queries.hpp"

namespace vramledger {

[[gnu::cold, gnu::noinline]] device_id cards::of_ordinal(intake& in, int ordinal) {
  if (const auto known = std::ranges::find(cards_, ordinal, &card::ordinal); known != cards_.end())
    return known->device;
  has_new_cards_or_contexts_ = true;
  return cards_.emplace_back(card{ordinal, in.add_device(ordinal)}).device;
}

cards::card& cards::card_of(device_id device) {
  return *std::ranges::find(cards_, device, &card::device);
}

[[gnu::cold, gnu::noinline]] device_id cards::look_up_context(intake& in, std::uint64_t context) {
  if (const auto known = contexts_.find(context); known != contexts_.end())
    return (latest_context_ = *known).second;
  const device_id device = of_ordinal(in, ordinal_of_context(context));
  ++card_of(device).contexts;
  has_new_cards_or_contexts_ = true;
  return contexts_[context] = device;
}

std::optional<int> cards::ordinal_of(std::uint64_t context) {
  const auto known = contexts_.find(context);
  return known != contexts_.end() ? std::optional(card_of(known->second).ordinal) : std::nullopt;
}

void cards::forget_context(std::uint64_t context) {
  latest_context_ = {};
  const auto known = contexts_.extract(context);
  if (!known.empty()) --card_of(known.mapped()).contexts;
}

void cards::identify(intake& in, card& which) {
  const card_description described = describe_card(which.ordinal);
  card_facts& facts = in.facts().cards[which.device];
  facts.name.set(described.name);
  facts.uuid.set(described.uuid);
  facts.capacity = described.capacity;
  facts.resident_threads = described.resident_threads;
  in.facts().loads_eagerly = described.loads_eagerly ? 1 : 0;
  which.meter = nvml_card::open(described.uuid);
  which.is_identified = true;
}

void cards::note_pid_clashes() {
  with_pid_clash_ = nvml_card::all();
  std::erase_if(with_pid_clash_, [](const nvml_card& each) {
    return std::ranges::count(each.processes(), static_cast<unsigned>(getpid()),
                              &nvml_card::process::pid) == 0;
  });
}

// Where NVML shows the host's ids, we are not in its list and `measured` stays unknown.
void cards::read_bare_context(intake& in, card& which) {
  if (!which.meter || has_stopped_reading_ || std::ranges::count(with_pid_clash_, *which.meter) > 0)
    return;
  which.bare_context = which.meter->bytes_of(static_cast<unsigned>(getpid()));
  if (which.bare_context) in.emit(events::bare_context{which.device, *which.bare_context});
}

[[gnu::cold, gnu::noinline]] void cards::settle_new_cards(intake& in) {
  has_new_cards_or_contexts_ = false;
  for (card& which : cards_) {
    if (!which.is_identified) identify(in, which);
    if (which.contexts > 0 && !std::exchange(which.has_had_a_context, true))
      read_bare_context(in, which);
  }
}

void cards::read(intake& in, range_id range) {
  const auto is_a_call_under_way = [this] { return calls_begun_ > calls_ended_; };
  for (card& which : cards_) {
    if (has_stopped_reading_ || which.contexts == 0 || !which.bare_context || is_a_call_under_way())
      continue;
    std::optional<std::int64_t> bytes = which.meter->bytes_of(static_cast<unsigned>(getpid()));
    if (is_a_call_under_way()) continue;
    if (bytes) {
      *bytes -= *which.bare_context;
    } else {
      which.bare_context.reset();
    }
    in.emit(events::reading{.device = which.device, .range = range, .bytes = bytes});
  }
}

}  // namespace vramledger
