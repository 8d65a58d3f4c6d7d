#include "watch/injected/cards.hpp"

#include <unistd.h>

#include <utility>

#include "watch/injected/cuda_tools.hpp"

namespace vramledger {

device_id cards::any() {
  if (cards_.empty()) {
    books_.add_device();
    cards_.emplace_back();
  }
  return 0;
}

device_id cards::of_ordinal(int ordinal) {
  std::size_t index = any();
  while (index < cards_.size() && cards_[index].ordinal.value_or(ordinal) != ordinal) ++index;
  if (index == cards_.size()) {
    books_.add_device();  // throws past the limit, which marks the run as incomplete
    cards_.emplace_back();
  }
  unsettled_ = unsettled_ || !cards_[index].ordinal;
  cards_[index].ordinal = ordinal;
  return static_cast<device_id>(index);
}

device_id cards::of_context(std::uint64_t context) {
  if (context == latest_context_.first) return latest_context_.second;
  if (const auto known = contexts_.find(context); known != contexts_.end())
    return (latest_context_ = *known).second;
  const device_id device = of_ordinal(ordinal_of_context(context));
  ++cards_[device].contexts;
  unsettled_ = true;
  return contexts_[context] = device;
}

void cards::forget_context(std::uint64_t context) {
  latest_context_ = {};
  const auto known = contexts_.extract(context);
  if (!known.empty()) --cards_[known.mapped()].contexts;
}

void cards::identify(device_id device) {
  card& which = cards_[device];
  const card_facts facts = facts_of_card(*which.ordinal);
  record_.cards[device].name.set(facts.name);
  record_.cards[device].uuid.set(facts.uuid);
  record_.cards[device].capacity = facts.capacity;
  record_.loads_eagerly = facts.loads_eagerly;
  which.gauge = nvml_card::open(facts.uuid);
  which.identified = true;
}

void cards::settle_new_cards() {
  unsettled_ = false;
  for (std::size_t index = 0; index < cards_.size(); ++index) {
    const auto device = static_cast<device_id>(index);
    card& which = cards_[index];
    if (which.ordinal && !which.identified) identify(device);
    if (which.contexts == 0 || std::exchange(which.bare_context_read, true) || !which.gauge ||
        stopped_)
      continue;
    // Where NVML shows the host's ids, we are not in its list and `measured` stays unknown.
    if (const auto bytes = which.gauge->bytes_of(static_cast<unsigned>(record_.pid)))
      books_.set_context_bytes(device, *bytes);
  }
}

void cards::read(range_id range, int own_calls_in_flight) {
  const auto others_are_busy = [&] { return calls_begun_ - calls_ended_ > own_calls_in_flight; };
  for (std::size_t index = 0; index < cards_.size() && !stopped_; ++index) {
    const auto device = static_cast<device_id>(index);
    if (cards_[index].contexts == 0 || !books_.level(device, gauge::measured) || others_are_busy())
      continue;
    std::optional<std::int64_t> bytes =
        cards_[index].gauge->bytes_of(static_cast<unsigned>(record_.pid));
    if (others_are_busy()) continue;
    if (bytes) *bytes -= record_.ledger.devices[device].context_bytes;
    books_.reading(device, range, bytes);
  }
}

}  // namespace vramledger
