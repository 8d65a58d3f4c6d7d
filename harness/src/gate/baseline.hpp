#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/measured_run.hpp"
#include "gate/finding.hpp"

namespace vramledger {

// By how much figures lie above their limits. An update stores a rise that is within the tolerance,
// but nobody has accepted it, so the limit stays where it was.
using tolerated_rises = std::map<std::pair<check, gauge>, double>;

struct baseline {
  // Whether it was stored by a release that could not yet count this gauge.
  [[nodiscard]] bool predates(gauge measure) const {
    return presence_of(measure) == gauge_traits::presence::in_programs && !figures[measure].known();
  }

  std::string name;
  figure counted;
  counted_moment counted_at = counted_moment::setup;
  measurement figures;
  gauge_figures spread;  // between the runs of `update --runs`
  process_set processes;
  std::optional<software> environment;
  std::vector<debt_entry> debt;
  bool from_exec = false;
  std::optional<invocation> given;  // of a program; the first release stored none
  std::optional<sizing> sizes;
  std::optional<range_spreads> range_spread;
  tolerated_rises tolerated;
  bool from_scope = false;  // a benchmark's or a test's; the first release did not say
};

struct baseline_hashes {
  std::string portable;
  std::string profile;
};

// The files of one case on one device. A program has no portable one.
struct stored_baselines {
  std::optional<baseline> portable;
  std::optional<baseline> profile;
  baseline_hashes hashes;
  std::string file;  // the one with the exact figures, whether it is there or not
};

// The stored files joined into the one set of figures that judges a run.
struct reference {
  [[nodiscard]] const figure& gap(gauge measure) const {
    return is_exact(measure) ? exact_gap : measured_gap;
  }

  baseline joined;
  figure exact_gap;  // taken minus counted
  figure measured_gap;
  bool profile_is_stale = false;
};

reference reference_of(const baseline& whole);
std::optional<reference> reference_from(const stored_baselines& stored, bool is_program);

// What to take off a stored figure to get its limit.
double tolerated_in(const reference* against, check raised, gauge measure);

// `into` with the other's `measured` figures in place of its own.
measurement with_measured_of(measurement into, const measurement& other);

}  // namespace vramledger
