#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/data/rules.hpp"

// The data of the `history` command: how each baseline's figures have moved over the commits.

namespace vramledger {

// A baseline as one commit left it. Its figures are bytes.
struct history_point {
  enum class state { stored, deleted, damaged };

  std::string commit;  // empty for a change that is not committed
  std::string date;
  std::string subject;
  state found = state::stored;
  std::string damage;
  figure steady;
  figure peak;
  std::map<check, double> debt;    // bytes; for growth, bytes a step
  std::vector<std::string> debts;  // described, with the debt in streams, events and graphs too
};

struct baseline_history {
  std::string name;
  std::string profile;
  std::string what;                   // which gauges the figures are of
  std::vector<history_point> points;  // the oldest first
};

struct history {
  std::vector<baseline_history> baselines;
  std::string gap;  // why commits are missing; empty if none are
};

// Chooses among the names of the baselines that a folder has or had.
using name_filter = std::function<std::set<std::string>(const std::set<std::string>&)>;

// Reads the commits from git, and adds the files that have changed since the last one.
history history_of(const std::filesystem::path& baselines, const name_filter& choose);

// How one figure has moved from the first baseline to the last.
struct trend {
  double first = 0;
  double last = 0;
  std::int64_t rises = 0;
  std::int64_t falls = 0;
  double largest_rise = 0;
};

// None if no point has the figure.
std::optional<trend> trend_of(const baseline_history& stored, figure history_point::*level);

}  // namespace vramledger
