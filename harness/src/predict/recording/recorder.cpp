// A recording is made in these stages:
// 1. `run_set` gives all runs one list of sites, each a whole call stack, and names them.
// 2. `block_script` cuts the traces into phases and loops, and `part_formulas` finds a formula for
//    each size, count and condition.
// 3. That script is run at each size, and compared with the program by the `stale` check's code.
// 4. If they differ, `outline_script` drafts only the moments that can be the peak.
// 5. `formula_chooser` names the runs that its formulas still need. After those, all begins again.
// 6. An approximate case gets `figure_limits` from two runs at its largest size.
// `case_document` then puts the script into the user's file.

#include "predict/recording/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "predict/recording/allocation_order.hpp"
#include "predict/recording/arrangement.hpp"
#include "predict/recording/block_script.hpp"
#include "predict/recording/case_document.hpp"
#include "predict/recording/driver_overhead.hpp"
#include "predict/recording/figure_limits.hpp"
#include "predict/recording/formula_checks.hpp"
#include "predict/recording/outline_script.hpp"
#include "predict/recording/pool_allowance.hpp"
#include "predict/recording/size_plan.hpp"
#include "predict/recording/stale_check.hpp"

namespace vramledger {
namespace {

// An estimate gets this many more runs. A size with a cap, or one that only large runs have, shows
// in few of the initial runs.
constexpr std::size_t runs_for_an_estimate = 8;
// The limit is for each param. Locating one jump takes about a dozen runs.
constexpr std::size_t most_extra_runs = 32;
// A framework takes long to start, and its sums seldom settle on a rounded formula.
constexpr std::size_t most_extra_runs_with_a_pool = 8;

// Null if all sizes are exact.
const draft_op* first_approximate_op(const script_draft& script) {
  const draft_op* found = nullptr;
  each_op(script, [&](const draft_op& op) {
    if (found == nullptr && op.amount.error > 0) found = &op;
  });
  return found;
}

// The sizes of a run's blocks, and its peak. Neither depends on a loop's count of iterations.
struct sizes_and_peak {
  bool operator==(const sizes_and_peak&) const = default;

  std::set<std::int64_t> sizes;
  std::int64_t peak = 0;
};

sizes_and_peak sizes_and_peak_of(const measured_run& run) {
  sizes_and_peak made;
  std::int64_t level = 0;
  for (const trace_event& change : run.trace->events) {
    made.sizes.insert(std::abs(change.bytes));
    made.peak = std::max(made.peak, level += change.bytes);
  }
  return made;
}

class recorder {
 public:
  recorder(const recipe& made_by, const program_runner& run_at)
      : made_by_(made_by), run_at_(run_at), plan_(plan_sizes(made_by.params)) {}

  recording record() {
    run_all(plan_.initial);
    run_extra(plan_.corners());
    const std::span<const param_values> validation = first_of(plan_.spare, validation_runs);
    run_extra({validation.begin(), validation.end()});
    recording made = draft_from_runs();
    while (more_runs_may_follow() && run_extra(sizes_wanted_by(made))) made = draft_from_runs();
    require_effect_of_each_param(made.script);
    require_enough_sizes(made);
    if (made.script.is_outline || first_approximate_op(made.script) != nullptr) {
      const auto& [size, largest] = runs_.back();
      made.facts.limits = limits_for(largest, run_at_(size, runs_.size(), runs_.size() + 1));
    }
    return made;
  }

 private:
  void run_all(const std::vector<param_values>& sizes) {
    const std::size_t planned = runs_.size() + sizes.size();
    for (const param_values& size : sizes)
      runs_.push_back({size, run_at_(size, runs_.size(), planned)});
    std::ranges::sort(runs_, {}, &sized_run::size);
  }

  // False if all of them have been run before.
  bool run_extra(const std::vector<param_values>& sizes) {
    std::vector<param_values> new_sizes;
    for (const param_values& size : sizes) {
      if (plan_.has_run(size)) continue;
      new_sizes.push_back(size);
      plan_.extra.push_back(size);
      std::erase(plan_.spare, size);
    }
    run_all(new_sizes);
    return !new_sizes.empty();
  }

  [[nodiscard]] bool has_a_pool() const {
    return std::ranges::count(runs_.back().measured.trace->sites, memory_kind::pooled,
                              &trace_site::kind) > 0;
  }

  [[nodiscard]] bool more_runs_may_follow() const {
    return plan_.extra.size() <
           plan_.params.size() * (has_a_pool() ? most_extra_runs_with_a_pool : most_extra_runs);
  }

  std::vector<param_values> sizes_wanted_by(const recording& made) {
    std::vector<param_values> sizes(formulas_.wanted_sizes().begin(),
                                    formulas_.wanted_sizes().end());
    sizes.resize(std::min(sizes.size(), runs_for_an_estimate));
    if (first_approximate_op(made.script) == nullptr ||
        std::exchange(has_runs_for_estimates_, true))
      return sizes;
    if (plan_.params.size() > 1)
      std::ranges::copy(plan_.along_each_param(), std::back_inserter(sizes));
    if (!has_a_pool())
      std::ranges::copy(first_of(plan_.spare, runs_for_an_estimate), std::back_inserter(sizes));
    return sizes;
  }

  // Everything in a recording except its script.
  [[nodiscard]] recording facts_of(const run_set& all) const {
    const measured_run& largest = runs_.back().measured;
    recording made{.facts = {made_by_}, .device = largest.device.name};
    for (const auto& [size, measured] : runs_) {
      made.facts.sizes.push_back(size);
      made.facts.context = std::max(
          made.facts.context, static_cast<std::int64_t>(measured.figures.context.value_or(0)));
      made.overhead = std::max(made.overhead, driver_overhead_of(measured.figures));
    }
    made.facts.device = largest.device.profile;
    made.pool_allowance = pool_allowance_for(all);
    if (largest.rank)
      made.notes.push_back(
          fmt::format("this is rank {}, which has the highest peak", *largest.rank));
    if (!made.overhead)
      made.notes.emplace_back(
          "the driver gives no figure for this process, so what it holds beside the blocks is left "
          "out");
    for (const std::string& note : largest.notes) made.notes.push_back(note);
    return made;
  }

  void add_counted_terms(script_draft& script, const run_set& all) {
    std::map<std::string, std::vector<std::int64_t>> terms;
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      for (const auto& [name, bytes] : runs_[run].measured.asked.counted_terms)
        terms.try_emplace(name, runs_.size()).first->second[run] = static_cast<std::int64_t>(bytes);
    }
    for (const auto& [name, values] : terms) {
      const size_formula formula = formulas_.best(all.series_of(values));
      script.counted[name + std::string(formula.error > 0 ? approximate_term_suffix : "")] =
          formula.text;
    }
  }

  [[nodiscard]] static case_file as_case(const recording& made) {
    return case_file({"the recording", case_document().with(made, {.name = "draft"})});
  }

  // False if a script of each block would not do what the program does.
  bool try_each_block(recording& made, const run_set& all) {
    formulas_.begin_draft(formula_chooser::search::all_formulas, more_runs_may_follow());
    std::optional<script_draft> script = draft_each_block(all, formulas_);
    if (!script) return false;
    made.script = *std::move(script);
    arrange(made.script);
    try {
      const case_file file = as_case(made);
      return reproduces(file, all) && !staleness_of(file, runs_.back());
    } catch (const input_error&) {
      return false;  // as when it frees a block that a guessed condition has not made
    }
  }

  void make_outline(recording& made, const run_set& all) {
    using enum formula_chooser::search;
    formulas_.begin_draft(
        all.has_pooled_blocks() && all.params.size() > 1 ? polynomials : all_formulas,
        more_runs_may_follow());
    made.script = draft_outline(all, formulas_);
    made.facts.is_outline = true;
    if (const std::optional<staleness> stale = staleness_of(as_case(made), runs_.back())) {
      const stale_array& worst = stale->arrays.front();
      throw value_error(
          fmt::format("no script gives these runs: {} has {}", worst.name, worst.detail),
          "Make the program repeat, as by a fixed seed, or gate it with exec");
    }
  }

  recording draft_from_runs() {
    const run_set all = unite_runs(runs_);
    if (all.sites.empty())
      throw value_error("the program allocates no GPU memory", "Check the command");
    // A framework picks other kernels, with other workspaces, at other sizes.
    if (!runs_.back().measured.runs_python && !all.has_pooled_blocks()) require_one_order(all);
    recording made = facts_of(all);
    const bool sees_each_block = runs_.back().measured.blind_pools.empty();
    if (!sees_each_block || !try_each_block(made, all)) make_outline(made, all);
    add_counted_terms(made.script, all);
    return made;
  }

  // Compares runs that differ only in this param. The plan's corners make sure that there are some.
  [[nodiscard]] bool changes_some_block(const std::string& param) const {
    std::map<param_values, sizes_and_peak> by_other_params;
    return std::ranges::any_of(runs_, [&](const sized_run& run) {
      param_values others = run.size;
      others.erase(param);
      const sizes_and_peak blocks = sizes_and_peak_of(run.measured);
      return by_other_params.try_emplace(others, blocks).first->second != blocks;
    });
  }

  void require_effect_of_each_param(const script_draft& script) const {
    draft_ops all_ops;
    each_op(script, [&](const draft_op& op) {
      all_ops.push_back({.amount = op.amount, .condition = op.condition});
    });
    for (const param_choice& param : made_by_.params) {
      if (mentions(all_ops, param.name)) continue;
      if (changes_some_block(param.name)) {
        throw value_error(fmt::format("the runs differ with the param {}, but show no rise of the "
                                      "GPU's peak with it from {} to {}",
                                      quote(param.name), param.least, param.most),
                          "Give it larger values, or fix it in the command");
      }
      throw value_error(
          fmt::format(
              "the param {} changes nothing: no array's size or count follows it from {} to {}",
              quote(param.name), param.least, param.most),
          "Check that the program reads it, give it a wider range, or leave it out");
    }
  }

  // With few runs, a size that has no formula cannot be told from one that needs more of them.
  void require_enough_sizes(const recording& made) const {
    const std::size_t enough = 4 + 2 * made_by_.params.size();
    const draft_op* approximate = first_approximate_op(made.script);
    if (approximate == nullptr || made_by_.params.empty() || made.pool_allowance > 0 ||
        runs_.size() >= enough)
      return;
    throw value_error(
        fmt::format("too few sizes: {} runs cannot confirm a formula for {}{}", runs_.size(),
                    approximate->name,
                    approximate->source.empty() ? "" : " (" + approximate->source + ")"),
        fmt::format("Give at least {} sizes, or a range", enough));
  }

  const recipe& made_by_;
  const program_runner& run_at_;
  size_plan plan_;
  std::vector<sized_run> runs_;  // the largest last
  formula_chooser formulas_{plan_};
  bool has_runs_for_estimates_ = false;
};

}  // namespace

recording record_program(const recipe& made_by, const program_runner& run_at) {
  return recorder(made_by, run_at).record();
}

}  // namespace vramledger
