#pragma once

#include "gate/checks/owners.hpp"
#include "gate/checks/policy.hpp"

// A run beside its baseline, figure by figure. Findings, notes, debt and changes are read from it.

namespace vramledger {

struct row {
  // What else a row can compare than a gauge's `number`.
  enum class kind : std::uint8_t {
    plain,
    leak,     // an owner's rise, on its own clock
    resize,   // the same, for blocks that are made anew ever larger
    blocks,   // the most that an owner holds
    drift,    // taken minus counted
    idle,     // what a pool or a cache holds beyond its live blocks
    context,  // with the modules that load with it
    job,      // all processes on the card
  };

  // All of it is granted.
  void allow(reason why, double size, std::string owner_name = "");
  [[nodiscard]] double limit() const;
  [[nodiscard]] bool fails() const { return is_gated && (now - limit()) * span > 1e-3; }
  [[nodiscard]] bool has_fallen() const;
  [[nodiscard]] bool is_of_whole_run() const { return of_owner == nullptr && range.empty(); }

  gauge measure = gauge::allocated;
  number which = number::peak;
  double now = 0;
  double stored = 0;  // or else the limit that needs no baseline
  kind what = kind::plain;
  std::string range;
  const owner* of_owner = nullptr;
  bool is_gated = true;
  bool has_baseline = true;
  double span = 1;         // a growth is tolerated over two windows of steps
  double chance_fall = 0;  // by which its varying owners fell, and which a new array cannot use
  std::vector<allowance> allowances;
};

// It points into the run and the reference, and changes neither.
class table {
 public:
  // With no reference, the limits that need no baseline hold.
  table(const measured_run& judged, const joined_baseline* stored_baseline, const policy& given);
  table(const table&) = delete;
  table& operator=(const table&) = delete;

  // Unknown where the two cannot be compared.
  [[nodiscard]] figure stored_total(gauge measure, number which) const;
  [[nodiscard]] bool is_gated(gauge measure, number which) const;
  // A tolerance that the user gives replaces a gauge's allowances.
  [[nodiscard]] bool has_allowances(gauge measure) const;
  // Whether the windows of the run's steps lie elsewhere than the baseline's.
  [[nodiscard]] bool has_other_windows() const;
  [[nodiscard]] double tolerance(gauge measure) const;
  [[nodiscard]] double tolerated(check raised, gauge measure) const;
  [[nodiscard]] double spread(gauge measure, number which) const;
  // Null if there is none.
  [[nodiscard]] const row* total(gauge measure, number which) const;

  const measured_run& run;
  const joined_baseline* against;
  policy rules;
  const measurement& now;     // by the baseline's step, if the run has that loop too
  const measurement* stored;  // null with no baseline
  bool has_same_steps = false;
  bool has_same_pools = true;  // or else their memory is compared with all the rest
  std::vector<owner> owners;
  std::vector<owner> set_aside;  // pools and caches, which no total holds
  std::vector<row> rows;

 private:
  [[nodiscard]] figure level_in(const measurement& figures, gauge measure, number which) const;
  [[nodiscard]] double tolerance_at(gauge measure, double peak) const;
  void allow_for_noise(row& checked, double own_spread) const;
  void add_total(gauge measure, number which);
  void add_range_peaks(gauge measure);
  void add_owner(const owner& each, number which);
  void add_drift(gauge measure);
  void add_context_and_job();
};

}  // namespace vramledger
