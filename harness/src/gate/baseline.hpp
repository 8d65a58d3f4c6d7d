#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/finding.hpp"

namespace vramledger {

// What can move `measured` while the code stays the same.
struct software {
  std::string driver;
  std::string toolkit;
  std::string module_loading;
  bool operator==(const software&) const = default;
};

// `toolkit` is as CUDA_VERSION gives it: 13000 for 13.0.
software software_of(std::string driver, int toolkit, bool loads_eagerly);

// The processes that made up a run of a program.
struct process_set {
  std::int64_t ranks = 0;
  std::vector<std::string> names;  // of this rank's entries, when there are several
  bool operator==(const process_set&) const = default;
};

struct baseline {
  std::string name;
  figure counted;
  counted_moment counted_at = counted_moment::setup;
  measurement figures;
  gauge_figures spread;  // between the runs of `update --runs`
  process_set processes;
  std::optional<software> environment;
  std::vector<debt_entry> debt;
  bool from_exec = false;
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
};

// The stored files joined into the one set of limits that judges a run.
struct reference {
  baseline limits;
  figure exact_gap;  // taken minus counted
  figure measured_gap;
  bool profile_is_stale = false;
};

std::optional<reference> reference_from(const stored_baselines& stored, bool is_program);

// `into` with the other's `measured` figures in place of its own.
measurement with_measured_of(measurement into, const measurement& other);

}  // namespace vramledger
