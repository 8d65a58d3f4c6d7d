#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/base/limits.hpp"
#include "common/data/measurement.hpp"

// The checks of the gate, and the settings that a case can give them.

namespace vramledger {

// Findings are reported in this order, the most informative first. `expect` fails when a case's
// planted defect was not found.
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

// The moment of the run that the program's own memory estimate describes.
enum class counted_moment : std::uint8_t { setup, steady, peak };

constexpr auto names_of(counted_moment) {
  return spellings("setup", "steady", "peak");
}

constexpr number number_at(counted_moment moment) {
  if (moment == counted_moment::setup) return number::setup;
  return moment == counted_moment::steady ? number::steady : number::peak;
}

// The most memory that an estimate of `counted` bytes can account for when there is no baseline. An
// estimate of 1 GiB allows 1,344 MiB.
constexpr double loosest_estimate(double counted) {
  return 1.25 * counted + 64 * mib;
}

// How far a gauge may exceed its baseline. With `off` the gauge is not gated.
struct tolerance {
  enum class unit : std::uint8_t { absolute, percent, off };
  unit kind = unit::absolute;
  double amount = 0;
};

constexpr auto names_of(tolerance::unit) {
  return spellings("absolute", "percent", "off");
}

// The finding that a case with a planted defect must produce.
struct expectation {
  check raised = check::growth;
  std::optional<gauge> measure;
  std::optional<std::string> range;
  std::optional<std::string> against;  // the case whose baseline it is compared with
};

// What a case asks of the gate.
struct rules {
  figure counted;  // the program's own estimate of its memory, in bytes
  std::map<std::string, double> counted_terms;  // the parts of that estimate, by name
  counted_moment counted_at = counted_moment::setup;
  figure budget;  // the most bytes that the run may need of a card
  std::map<gauge, tolerance> tolerances;
  std::optional<expectation> expected;

  [[nodiscard]] bool gates(gauge measure) const {
    const auto found = tolerances.find(measure);
    return found == tolerances.end() || found->second.kind != tolerance::unit::off;
  }
};

}  // namespace vramledger
