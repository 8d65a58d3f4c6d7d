#pragma once

#include <compare>
#include <optional>
#include <string>

#include "data/measurement.hpp"

namespace vramledger {

// What findings have in common when they are one fault: one message, and one debt. Baselines store
// it, so it holds nothing that a report might word differently one day.
struct cause_id {
  std::optional<gauge> measure;        // none for an assertion or a planted defect
  std::optional<block_role> overhead;  // set for a part of `measured` that nobody asked for
  std::string owner;  // "RANGE:NAME[:LINE'S TEXT]"; of an overhead, the range alone

  auto operator<=>(const cause_id&) const = default;
};

inline cause_id cause_of(const block_group& group) {
  if (is_overhead(group.role)) return {group.measure, group.role, group.range};
  const std::string line = group.statement.empty() ? "" : ":" + group.statement;
  return {group.measure, std::nullopt, group.range + ":" + group.name + line};
}

// The context lies outside every range.
inline cause_id context_cause() {
  return {gauge::measured, std::nullopt, "context"};
}

// For a fault in a range where no block explains it.
inline cause_id cause_in_range(gauge measure, const std::string& range) {
  return {measure, std::nullopt, range + ":"};
}

}  // namespace vramledger
