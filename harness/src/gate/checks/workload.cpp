#include "gate/checks/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "common/support/text.hpp"
#include "gate/checks/policy.hpp"

namespace vramledger {
namespace {

using text_list = std::vector<std::string>;

void compare_counts(text_list& changes, const char* what, std::int64_t in_baseline,
                    std::int64_t now) {
  if (in_baseline != now) changes.push_back(fmt::format("{} {} -> {}", what, in_baseline, now));
}

void compare_lists(text_list& changes, const char* what, const text_list& in_baseline,
                   const text_list& now) {
  if (in_baseline != now)
    changes.push_back(
        fmt::format("{} {{{}}} -> {{{}}}", what, join(in_baseline, ", "), join(now, ", ")));
}

// A step kernel that was detected, and not named by the user, may have been renamed since.
bool has_same_step(const measurement& now, const measurement& in_baseline) {
  if (!now.kernel || !in_baseline.kernel)
    return !now.kernel && !in_baseline.kernel && (now.steps > 0) == (in_baseline.steps > 0);
  const auto kind_of = [](const step_kernel& step) {
    return std::pair(step.is_the_optimizer, step.is_replayed);
  };
  const bool may_be_renamed = now.kernel->was_found == in_baseline.kernel->was_found;
  return kind_of(*now.kernel) == kind_of(*in_baseline.kernel) &&
         (now.kernel->name == in_baseline.kernel->name ||
          (may_be_renamed && (now.kernel->was_found || now.steps == in_baseline.steps)));
}

void compare_inputs(text_list& changes, const invocation& in_baseline, const invocation& now) {
  const auto names_in = [](const invocation& given) {
    text_list names;
    for (const invocation::input& each : given.inputs) names.push_back(each.name);
    return names;
  };
  if (names_in(in_baseline) != names_in(now))
    return compare_lists(changes, "inputs", names_in(in_baseline), names_in(now));
  for (std::size_t index = 0; index < now.inputs.size(); ++index) {
    if (in_baseline.inputs[index] != now.inputs[index])
      changes.push_back("the contents of " + quote(now.inputs[index].name));
  }
}

// Whether `outer` is a launcher around `inner`, as "mpirun -n 4 solver a.in" is around "solver
// a.in".
bool launches(const invocation& outer, const invocation& inner) {
  const std::size_t own = inner.arguments.size();
  return outer.arguments.size() > own &&
         outer.arguments.rbegin()[std::ssize(inner.arguments)] == inner.program &&
         std::ranges::equal(std::span(outer.arguments).last(own), inner.arguments);
}

}  // namespace

bool can_compare_steps(const baseline& stored, const measured_run& run) {
  const auto range_of = [](const std::optional<invocation>& given) {
    return given ? given->step_range : "";
  };
  const bool is_another_range = !range_of(stored.given).empty() &&
                                range_of(stored.given) != range_of(run.given) &&
                                run.figures.steps != stored.figures.steps;
  const measurement& now = run.by_stored_step ? *run.by_stored_step : run.figures;
  return !is_another_range && now.window > 0 && has_same_step(now, stored.figures);
}

const measurement& figures_to_judge(const baseline& stored, const measured_run& run) {
  const measurement* other = run.by_stored_step.get();
  // `stored` may hold the run's own figures, and not the baseline whose step it was cut by.
  const bool is_by_that_step = other != nullptr && other->window > 0 && stored.figures.kernel &&
                               other->kernel->name == stored.figures.kernel->name;
  return is_by_that_step ? *other : run.figures;
}

std::string workload_changes(const baseline& stored, const measured_run& run) {
  text_list changes;
  // A program may run for any length, since each line is judged by its own allocations.
  if (!is_whole_program(run)) {
    compare_counts(changes, "steps", stored.figures.steps, run.figures.steps);
    compare_counts(changes, "warm-up", stored.figures.warmup, run.figures.warmup);
  }
  compare_counts(changes, "ranks", stored.processes.ranks, run.processes.ranks);
  // A new process gets a finding of its own.
  if (stored.processes.names.size() >= run.processes.names.size())
    compare_lists(changes, "processes", stored.processes.names, run.processes.names);
  if (stored.given && run.given) {
    compare_lists(changes, "suppressions", stored.given->suppressions, run.given->suppressions);
    compare_inputs(changes, *stored.given, *run.given);
  }
  return join(changes, ", ");
}

std::string software_changes(const software& stored, const software& now) {
  std::vector<std::string> changes;
  const auto compare = [&](const char* what, const std::string& in_baseline,
                           const std::string& current) {
    if (in_baseline != current)
      changes.push_back(fmt::format("{} {} -> {}", what, in_baseline, current));
  };
  compare("driver", stored.driver, now.driver);
  // A program's toolkit may be known only by its major number, or not at all.
  const auto may_be = [](const std::string& vague, const std::string& exact) {
    return vague == unknown_toolkit || exact.starts_with(vague + ".");
  };
  if (!may_be(stored.toolkit, now.toolkit) && !may_be(now.toolkit, stored.toolkit))
    compare("toolkit", stored.toolkit, now.toolkit);
  compare("module loading", stored.module_loading, now.module_loading);
  return join(changes, ", ");
}

std::string argument_changes(const baseline& stored, const measured_run& run) {
  // A planted defect is often the program that it is judged against, with another argument.
  if (!stored.given || !run.given || run.asked.expected) return "";
  text_list globs = run.given->ignored_arguments;
  globs.insert(globs.end(), stored.given->ignored_arguments.begin(),
               stored.given->ignored_arguments.end());
  invocation in_baseline = without_ignored(*stored.given, globs);
  invocation now = without_ignored(*run.given, globs);
  if (stored.figures.lacks(missing_fact::folders)) {
    for (std::string& word : now.arguments) word = with_paths_cut(word);
    now.variables.clear();
  }
  // A job's entries are the same whether exec runs outside its launcher or inside.
  const bool differs_by_launcher =
      run.rank && (launches(in_baseline, now) || launches(now, in_baseline));
  if (in_baseline.arguments != now.arguments && !differs_by_launcher) {
    // The message starts at the first word that differs, since a long one is truncated.
    const auto [stored_word, current_word] =
        std::ranges::mismatch(in_baseline.arguments, now.arguments);
    return fmt::format("{} -> {}", quote(join({stored_word, in_baseline.arguments.end()}, " ")),
                       quote(join({current_word, now.arguments.end()}, " ")));
  }
  text_list changed;
  std::ranges::set_symmetric_difference(in_baseline.variables, now.variables,
                                        std::back_inserter(changed));
  return changed.empty() ? "" : "the variable " + quote(changed[0].substr(0, changed[0].find('=')));
}

padding_change padding_change_between(const measurement& now, const measurement& stored) {
  padding_change change;
  for (const padding_choice& choice : now.paddings) {
    const auto in_baseline = std::ranges::find(stored.paddings, choice.name, &padding_choice::name);
    if (in_baseline == stored.paddings.end() || in_baseline->is_padded == choice.is_padded)
      continue;
    change.names.push_back(choice.name);
    change.bytes += choice.bytes;
  }
  return change;
}

}  // namespace vramledger
