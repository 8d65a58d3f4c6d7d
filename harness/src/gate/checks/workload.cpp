#include "gate/checks/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "common/support/text.hpp"
#include "gate/checks/policy.hpp"

namespace vramledger {
namespace {

using texts = std::vector<std::string>;

void compare_counts(texts& changes, const char* what, std::int64_t then, std::int64_t now) {
  if (then != now) changes.push_back(fmt::format("{} {} -> {}", what, then, now));
}

void compare_lists(texts& changes, const char* what, const texts& then, const texts& now) {
  if (then != now)
    changes.push_back(fmt::format("{} {{{}}} -> {{{}}}", what, join(then, ", "), join(now, ", ")));
}

// A kernel that was found may have been renamed.
bool has_same_step(const measurement& now, const measurement& then) {
  if (!now.kernel || !then.kernel)
    return !now.kernel && !then.kernel && (now.steps > 0) == (then.steps > 0);
  const auto kind_of = [](const step_kernel& step) {
    return std::pair(step.is_the_optimizer, step.is_replayed);
  };
  const bool may_be_renamed = now.kernel->was_found == then.kernel->was_found;
  return kind_of(*now.kernel) == kind_of(*then.kernel) &&
         (now.kernel->name == then.kernel->name ||
          (may_be_renamed && (now.kernel->was_found || now.steps == then.steps)));
}

void compare_inputs(texts& changes, const invocation& then, const invocation& now) {
  const auto names_in = [](const invocation& given) {
    texts names;
    for (const invocation::input& each : given.inputs) names.push_back(each.name);
    return names;
  };
  if (names_in(then) != names_in(now))
    return compare_lists(changes, "inputs", names_in(then), names_in(now));
  for (std::size_t index = 0; index < now.inputs.size(); ++index) {
    if (then.inputs[index] != now.inputs[index])
      changes.push_back("the contents of " + quote(now.inputs[index].name));
  }
}

// As "mpirun -n 4 solver a.in" does "solver a.in".
bool launches(const invocation& outer, const invocation& inner) {
  const std::size_t own = inner.arguments.size();
  return outer.arguments.size() > own &&
         outer.arguments.rbegin()[std::ssize(inner.arguments)] == inner.program &&
         std::ranges::equal(std::span(outer.arguments).last(own), inner.arguments);
}

}  // namespace

bool can_compare_steps(const baseline& before, const measured_run& run) {
  const auto range_of = [](const std::optional<invocation>& given) {
    return given ? given->step_range : "";
  };
  const bool is_another_range = !range_of(before.given).empty() &&
                                range_of(before.given) != range_of(run.given) &&
                                run.figures.steps != before.figures.steps;
  const measurement& now = run.by_stored_step ? *run.by_stored_step : run.figures;
  return !is_another_range && now.window > 0 && has_same_step(now, before.figures);
}

const measurement& figures_to_judge(const baseline& before, const measured_run& run) {
  const measurement* other = run.by_stored_step.get();
  // `before` may also be the run's own figures, and not the baseline that it was measured beside.
  const bool is_by_that_step = other != nullptr && other->window > 0 && before.figures.kernel &&
                               other->kernel->name == before.figures.kernel->name;
  return is_by_that_step ? *other : run.figures;
}

std::string workload_changes(const baseline& before, const measured_run& run) {
  texts changes;
  // A program's lines are their own clocks, however long it runs.
  if (!is_whole_program(run)) {
    compare_counts(changes, "steps", before.figures.steps, run.figures.steps);
    compare_counts(changes, "warm-up", before.figures.warmup, run.figures.warmup);
  }
  compare_counts(changes, "ranks", before.processes.ranks, run.processes.ranks);
  // A process that is new fails by itself.
  if (before.processes.names.size() >= run.processes.names.size())
    compare_lists(changes, "processes", before.processes.names, run.processes.names);
  if (before.given && run.given) {
    compare_lists(changes, "suppressions", before.given->suppressions, run.given->suppressions);
    compare_inputs(changes, *before.given, *run.given);
  }
  return join(changes, ", ");
}

std::string software_changes(const software& before, const software& now) {
  std::vector<std::string> changes;
  const auto compare = [&](const char* what, const std::string& then, const std::string& current) {
    if (then != current) changes.push_back(fmt::format("{} {} -> {}", what, then, current));
  };
  compare("driver", before.driver, now.driver);
  // A program's toolkit may be known only by its major number, or not at all.
  const auto may_be = [](const std::string& vague, const std::string& exact) {
    return vague == unknown_toolkit || exact.starts_with(vague + ".");
  };
  if (!may_be(before.toolkit, now.toolkit) && !may_be(now.toolkit, before.toolkit))
    compare("toolkit", before.toolkit, now.toolkit);
  compare("module loading", before.module_loading, now.module_loading);
  return join(changes, ", ");
}

std::string argument_changes(const baseline& before, const measured_run& run) {
  // A planted defect is often its twin's program with another argument.
  if (!before.given || !run.given || run.asked.expected) return "";
  texts globs = run.given->ignored_arguments;
  globs.insert(globs.end(), before.given->ignored_arguments.begin(),
               before.given->ignored_arguments.end());
  invocation then = without_ignored(*before.given, globs);
  invocation now = without_ignored(*run.given, globs);
  if (before.figures.lacks(missing_fact::folders)) {
    for (std::string& word : now.arguments) word = with_paths_cut(word);
    now.variables.clear();
  }
  // A job's entries are the same whether exec runs outside its launcher or inside.
  const bool differs_by_launcher = run.rank && (launches(then, now) || launches(now, then));
  if (then.arguments != now.arguments && !differs_by_launcher) {
    // From the first word that differs, since a long line is cut short.
    const auto [in_then, in_now] = std::ranges::mismatch(then.arguments, now.arguments);
    return fmt::format("{} -> {}", quote(join({in_then, then.arguments.end()}, " ")),
                       quote(join({in_now, now.arguments.end()}, " ")));
  }
  texts changed;
  std::ranges::set_symmetric_difference(then.variables, now.variables, std::back_inserter(changed));
  return changed.empty() ? "" : "the variable " + quote(changed[0].substr(0, changed[0].find('=')));
}

padding_change padding_change_between(const measurement& now, const measurement& stored) {
  padding_change change;
  for (const padding_choice& choice : now.paddings) {
    const auto before = std::ranges::find(stored.paddings, choice.name, &padding_choice::name);
    if (before == stored.paddings.end() || before->is_padded == choice.is_padded) continue;
    change.names.push_back(choice.name);
    change.bytes += choice.bytes;
  }
  return change;
}

}  // namespace vramledger
