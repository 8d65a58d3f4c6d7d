#pragma once

#include "common/data/measured_run.hpp"
#include "common/data/recipe.hpp"
#include "predict/formulas/series.hpp"

// The runs of one recording, with their allocation sites matched across runs.

namespace vramledger {

// One run of the program, with its trace.
struct sized_run {
  param_values size;
  measured_run measured;
};

// A site as all the runs share it.
struct array_site {
  std::string name;  // no other site with this name has a block live at the same time
  trace_site origin;
  bool piles_up = false;  // it has several blocks live at once
};

// Runs whose events refer to one list of sites.
struct run_set {
  struct run {
    param_values size;
    point at;  // `size`, in the order of `params`
    block_trace trace;
    const measured_run* measured = nullptr;
  };

  [[nodiscard]] bool has_steps() const { return runs.back().trace.steps > 0; }
  [[nodiscard]] bool has_pooled_blocks() const;
  // `values` has one value for each run.
  [[nodiscard]] series series_of(const std::vector<std::int64_t>& values) const;

  std::vector<std::string> params;
  std::vector<array_site> sites;
  std::vector<run> runs;
};

// The arrays are named from the last run. If any run has no steps, the steps of all are dropped.
run_set unite_runs(const std::vector<sized_run>& runs);

// "n = 64, m = 2".
std::string describe(const param_values& size);

}  // namespace vramledger
