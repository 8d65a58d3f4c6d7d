#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/data/measured_run.hpp"
#include "gate/finding.hpp"

// A baseline is an approved earlier run. A script has a portable one with its exact figures, and
// one for each device profile with `measured`. A program has one for each profile, with all
// figures.

namespace vramledger {

// How far the stored figures lie above their limits. An update stores a rise that is within the
// tolerance, but the limit stays where it was. Otherwise each update could add one more tolerance.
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
  // For a test: the bytes that it "left" in fixtures of a wider scope, and that those "held", by
  // the attribute that holds them.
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
  std::string file;               // the path for the exact figures, even if it is missing
  bool is_a_new_process = false;  // it has no baseline, but other processes of its job have
  std::string file_with_gpu;      // for a rank with no GPU: its baseline on a GPU, if any
};

// A case's portable and profile baselines, joined into the one set of figures that judges a run.
struct joined_baseline {
  [[nodiscard]] const figure& gap(gauge measure) const {
    return is_exact(measure) ? exact_gap : measured_gap;
  }

  baseline whole;
  figure exact_gap;  // taken minus counted
  figure measured_gap;
  bool profile_is_stale = false;  // the portable part was updated without this device
};

joined_baseline as_joined_baseline(const baseline& whole);
// None if the exact figures have no baseline.
std::optional<joined_baseline> join_baselines(const stored_baselines& stored, bool is_program);

// Returns `into` with the `measured` figures of `other`.
measurement with_measured_of(measurement into, const measurement& other);

}  // namespace vramledger
