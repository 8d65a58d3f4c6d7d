#include "recording/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recording/allocation_order.hpp"
#include "recording/arrangement.hpp"
#include "recording/block_script.hpp"
#include "recording/case_document.hpp"
#include "recording/drivers_part.hpp"
#include "recording/outline_script.hpp"
#include "recording/pool_allowance.hpp"
#include "recording/size_plan.hpp"
#include "recording/stale_check.hpp"

namespace vramledger {
namespace {

// A size with a cap, or one that only large runs have, shows in few of the first runs.
constexpr std::size_t further_runs = 8;
// Each rules out about half of the formulas that are still open.
constexpr int most_deciding_runs = 8;

// Null if all are exact.
const draft_op* first_approximate_op(const draft& script) {
  const draft_op* found = nullptr;
  each_op(script, [&](const draft_op& op) {
    if (found == nullptr && op.amount.error > 0) found = &op;
  });
  return found;
}

class recorder {
 public:
  recorder(const recipe& made_by, const program_runner& run_at)
      : made_by_(made_by), run_at_(run_at), plan_(plan_sizes(made_by.params)) {}

  recording record() {
    run_all(plan_.first);
    recording made = draft_from_runs();
    if (first_approximate_op(made.script) != nullptr && !made.script.is_outline &&
        made.pool_allowance == 0 && !plan_.spare.empty()) {
      const std::span<const param_values> more = first_of(plan_.spare, further_runs);
      run_all({more.begin(), more.end()});
      made = draft_from_runs();
    }
    for (int round = 0; round < most_deciding_runs && !made.script.is_outline; ++round) {
      const std::optional<param_values> deciding = formulas_.deciding_size(plan_.spare);
      if (!deciding) break;
      run_all({*deciding});
      made = draft_from_runs();
    }
    require_effect_of_each_param(made.script);
    require_enough_sizes(made);
    return made;
  }

 private:
  void run_all(const std::vector<param_values>& sizes) {
    const std::size_t planned = runs_.size() + sizes.size();
    for (const param_values& size : sizes) {
      runs_.push_back({size, run_at_(size, runs_.size(), planned)});
      std::erase(plan_.spare, size);
    }
    std::ranges::sort(runs_, {}, &sized_run::size);
  }

  // All that is not the script itself.
  [[nodiscard]] recording facts_of(const run_set& all) const {
    const measured_run& largest = runs_.back().measured;
    recording made{.facts = {made_by_}, .device = largest.device.name};
    for (const auto& [size, measured] : runs_) {
      made.facts.sizes.push_back(size);
      made.facts.context = std::max(
          made.facts.context, static_cast<std::int64_t>(measured.figures.context.value_or(0)));
      made.overhead = std::max(made.overhead, drivers_part_of(measured.figures));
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

  void add_counted_terms(draft& script, const run_set& all) {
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
    formulas_ = formula_chooser(formula_chooser::search::all_formulas);
    std::optional<draft> script = draft_each_block(all, formulas_);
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
    formulas_ = formula_chooser(all.has_pooled_blocks() && all.params.size() > 1 ? polynomials
                                                                                 : all_formulas);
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

  void require_effect_of_each_param(const draft& script) const {
    draft_ops all_ops;
    each_op(script, [&](const draft_op& op) {
      all_ops.push_back({.amount = op.amount, .condition = op.condition});
    });
    for (const param_choice& param : made_by_.params) {
      if (mentions(all_ops, param.name)) continue;
      throw value_error(
          fmt::format(
              "the param {} changes nothing: no array's size or count follows it from {} to {}",
              quote(param.name), param.least, param.most),
          "Check that the program reads it, or leave it out");
    }
  }

  // With few runs, a size that has no formula cannot be told from one that needs more of them.
  void require_enough_sizes(const recording& made) const {
    const std::size_t enough = 4 + 2 * made_by_.params.size();
    const draft_op* open = first_approximate_op(made.script);
    if (open == nullptr || made_by_.params.empty() || made.pool_allowance > 0 ||
        runs_.size() >= enough)
      return;
    throw value_error(
        fmt::format("too few sizes: {} runs cannot confirm a formula for {}{}", runs_.size(),
                    open->name, open->source.empty() ? "" : " (" + open->source + ")"),
        fmt::format("Give at least {} sizes, or a range", enough));
  }

  const recipe& made_by_;
  const program_runner& run_at_;
  size_plan plan_;
  std::vector<sized_run> runs_;  // the largest last
  formula_chooser formulas_{formula_chooser::search::all_formulas};
};

}  // namespace

recording record_program(const recipe& made_by, const program_runner& run_at) {
  return recorder(made_by, run_at).record();
}

}  // namespace vramledger
