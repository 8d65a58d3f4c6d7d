#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/base/limits.hpp"
#include "common/data/measurement.hpp"

namespace vramledger {

// In the order in which findings tell most. `expect` is a planted defect that was not raised.
enum class check : std::uint8_t {
  expect,
  assertion,
  refused,
  process,
  stale,
  fits,
  growth,
  drift,
  steady,
  left,
  peak,
  budget
};

constexpr auto names_of(check) {
  return spellings("expect", "assert", "refused", "process", "stale", "fits", "growth", "drift",
                   "steady", "left", "peak", "budget");
}

enum class counted_moment : std::uint8_t { setup, steady, peak };

constexpr auto names_of(counted_moment) {
  return spellings("setup", "steady", "peak");
}

constexpr number number_at(counted_moment moment) {
  if (moment == counted_moment::setup) return number::setup;
  return moment == counted_moment::steady ? number::steady : number::peak;
}

// The most that the driver may hold for a state of this size, where no baseline says better.
constexpr double loosest_estimate(double counted) {
  return 1.25 * counted + 64 * mib;
}

struct tolerance {
  enum class unit : std::uint8_t { absolute, percent, off };
  unit kind = unit::absolute;
  double amount = 0;
};

constexpr auto names_of(tolerance::unit) {
  return spellings("absolute", "percent", "off");
}

struct expectation {
  check raised = check::growth;
  std::optional<gauge> measure;
  std::optional<std::string> range;
  std::optional<std::string> against;
};

// What a case asks of the gate.
struct rules {
  figure counted;
  std::map<std::string, double> counted_terms;
  counted_moment counted_at = counted_moment::setup;
  figure budget;
  std::map<gauge, tolerance> tolerances;
  std::optional<expectation> expected;

  [[nodiscard]] bool gates(gauge measure) const {
    const auto found = tolerances.find(measure);
    return found == tolerances.end() || found->second.kind != tolerance::unit::off;
  }
};

}  // namespace vramledger
