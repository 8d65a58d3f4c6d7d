#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/data/measured_run.hpp"
#include "gate/finding.hpp"

namespace vramledger {

// By how much figures lie above their limits. An update stores a rise that is within the tolerance,
// but nobody has accepted it, so the limit stays where it was.
using tolerated_rises = std::map<check, std::map<gauge, double>>;

struct baseline {
  std::string name;
  figure counted;
  counted_moment counted_at = counted_moment::setup;
  measurement figures;
  gauge_figures spread;  // between the runs of `update --runs`
  range_spreads range_spread;
  process_set processes;
  std::string death;
  std::optional<card_total> card;
  std::optional<software> environment;
  std::vector<debt_entry> debt;
  tolerated_rises tolerated;
  std::optional<invocation> given;  // of a program
  std::optional<sizing> sizes;
  // Bytes that a test has "left" in wider fixtures, and that those "held", by their attributes.
  std::map<std::string, std::map<std::string, std::int64_t>> in_fixtures;
  bool from_exec = false;
  bool from_scope = false;  // a benchmark's or a test's
};

struct baseline_hashes {
  std::string portable = "none";
  std::string profile = "none";
};

// The files of one case on one device. A program has no portable one.
struct stored_baselines {
  std::optional<baseline> portable;
  std::optional<baseline> profile;
  baseline_hashes hashes;
  std::string file;               // the one with the exact figures, whether it is there or not
  bool is_a_new_process = false;  // it has no file, and others of its job have
  std::string file_with_gpu;      // of a rank without one: a baseline from when it had one
};

// The stored files joined into the one set of figures that judges a run.
struct joined_baseline {
  [[nodiscard]] const figure& gap(gauge measure) const {
    return is_exact(measure) ? exact_gap : measured_gap;
  }

  baseline whole;
  figure exact_gap;  // taken minus counted
  figure measured_gap;
  bool profile_is_stale = false;
};

joined_baseline as_joined_baseline(const baseline& whole);
std::optional<joined_baseline> join_baselines(const stored_baselines& stored, bool is_program);

// `into` with the other's `measured` figures in place of its own.
measurement with_measured_of(measurement into, const measurement& other);

}  // namespace vramledger
