#pragma once

#include <set>
#include <string_view>

#include "gate/checks/owners.hpp"
#include "gate/checks/policy.hpp"

// Compares a run with its baseline, with one row for each figure. Findings, notes, debt and changes
// are all read from this table.

namespace vramledger {

// One comparison. It fails if `now` is above `stored` plus the granted allowances.
struct row {
  // What the row compares.
  enum class kind : std::uint8_t {
    plain,          // the figure that `which` names
    leak,           // an owner's rise over its own allocations, and not over the steps
    resize,         // the same, for blocks that are made anew ever larger
    blocks,         // the most that an owner holds
    drift,          // taken minus counted
    idle,           // what a pool or a cache holds beyond its live blocks
    context,        // with the modules that load with it
    job,            // all processes on the card
    largest_block,  // of a line that serves a server's requests
  };

  // Adds an allowance that is granted in full.
  void allow(reason why, double size, std::string owner_name = "");
  [[nodiscard]] double limit() const;
  [[nodiscard]] bool fails() const { return is_gated && (now - limit()) * span > 1e-3; }
  [[nodiscard]] bool has_fallen() const;
  [[nodiscard]] bool is_of_whole_run() const { return of_owner == nullptr && range.empty(); }

  gauge measure = gauge::allocated;
  number which = number::peak;
  double now = 0;
  double stored = 0;  // without a baseline, the limit that needs none
  kind what = kind::plain;
  std::string range;
  const owner* of_owner = nullptr;  // null for a total
  bool is_gated = true;
  bool has_baseline = true;
  double span = 1;         // for a growth, the steps that its tolerance covers: two windows
  double chance_fall = 0;  // how far its varying owners fell by chance, which is no saving
  std::vector<allowance> allowances;
};

// A row of one owner's figure, with no levels yet.
inline row owner_row(const owner& each, number which, row::kind what = row::kind::plain) {
  const block_group& group = each.shown();
  return {.measure = group.measure,
          .which = which,
          .what = what,
          .range = group.range,
          .of_owner = &each};
}

// The table points into the run and the baseline, and changes neither.
class table {
 public:
  // If `stored_baseline` is null, the limits that need no baseline hold.
  table(const measured_run& judged, const joined_baseline* stored_baseline, const policy& given);
  table(const table&) = delete;
  table& operator=(const table&) = delete;

  // The baseline's figure. None if it cannot be compared with the run's.
  [[nodiscard]] figure stored_total(gauge measure, number which) const;
  [[nodiscard]] bool is_gated(gauge measure, number which) const;
  // A tolerance that the user gives replaces a gauge's allowances.
  [[nodiscard]] bool has_allowances(gauge measure) const;
  // Whether the growth windows cover other steps than the baseline's, as in a longer run.
  [[nodiscard]] bool has_other_windows() const;
  [[nodiscard]] double tolerance(gauge measure) const;
  // How much of the tolerance earlier updates have used up. See `tolerated_rises`.
  [[nodiscard]] double tolerated(check raised, gauge measure) const;
  [[nodiscard]] double spread(gauge measure, number which) const;
  // The row of a figure of the whole run. Null if there is none.
  [[nodiscard]] const row* total(gauge measure, number which) const;

  const measured_run& run;
  const joined_baseline* against;
  policy rules;
  const measurement& now;     // cut by the baseline's step, if the run has that loop
  const measurement* stored;  // null with no baseline
  bool has_same_steps = false;
  bool has_same_pools = true;  // if false, the totals that are compared include the pools' memory
  std::vector<owner> owners;
  std::vector<owner> set_aside;  // pools' memory and caches, which the totals leave out
  std::vector<row> rows;
  std::set<std::string_view> risen_blind_pools;  // whose rise was left unjudged

 private:
  [[nodiscard]] figure level_in(const measurement& figures, gauge measure, number which) const;
  [[nodiscard]] double tolerance_at(gauge measure, double peak) const;
  void allow_for_noise(row& checked, double own_spread) const;
  void add_total(gauge measure, number which);
  void add_range_peaks(gauge measure);
  void add_owner(const owner& each, number which);
  void add_largest_block(const owner& each);
  void add_drift(gauge measure);
  void add_context_and_job();
};

}  // namespace vramledger
