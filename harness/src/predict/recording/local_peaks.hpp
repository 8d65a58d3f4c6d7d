#pragma once

#include "predict/recording/trace_comparison.hpp"

namespace vramledger {

// The level after the last of several consecutive allocations.
struct local_peak {
  std::size_t event = 0;
  std::int64_t total = 0;
};

// Calls `visit` with each local peak, and what is held there. Returns what is left at the end.
template <class Visit>
family_bytes visit_local_peaks(const compared_trace& trace, std::size_t families, Visit visit) {
  family_bytes held(families);
  std::int64_t total = 0;
  for (std::size_t index = 0; index < trace.events.size(); ++index) {
    const trace_event& change = trace.events[index];
    held[trace.family_of_site[change.site]] += change.bytes;
    total += change.bytes;
    const bool ends_a_rise = index + 1 == trace.events.size() || trace.events[index + 1].is_free();
    if (!change.is_free() && ends_a_rise) visit(local_peak{index, total}, held);
  }
  return held;
}

inline family_bytes held_at(local_peak where, compared_trace trace, std::size_t families) {
  trace.events = trace.events.first(std::min(where.event + 1, trace.events.size()));
  return visit_local_peaks(trace, families, [](local_peak, const family_bytes&) {});
}

}  // namespace vramledger
