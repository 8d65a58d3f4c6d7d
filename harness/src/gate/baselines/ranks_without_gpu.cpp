#include "gate/baselines/ranks_without_gpu.hpp"

#include <fmt/core.h>

namespace vramledger {
namespace {

// A rank that had a GPU earlier cannot be stored as having none, whatever flags are given.
std::vector<std::string> conflicts_with_baseline(const measured_run& run,
                                                 const stored_baselines& stored) {
  if (stored.file_with_gpu.empty()) return {};
  return {fmt::format(
      "rank {} has a baseline on a GPU, and was not seen to use one now. Check that it ran, was "
      "watched and found its GPU; if it is meant to use none, delete {}",
      run.rank.value_or(0), stored.file_with_gpu)};
}

// In a job of another size, the rank of this number may have another task.
bool is_known_to_use_none(const measured_run& run, const stored_baselines& stored) {
  return stored.profile && stored.profile->processes.ranks == run.processes.ranks;
}

std::string flag_for(const measured_run& run) {
  return fmt::format("--ranks-without-gpu={}", run.rank.value_or(0));
}

std::string unnamed_rank_problem(const measured_run& run) {
  return fmt::format(
      "rank {} was not seen to use a GPU. Check that it has one, and that no wrapper clears "
      "CUDA_INJECTION64_PATH; if it is meant to use none, update with {}",
      run.rank.value_or(0), flag_for(run));
}

}  // namespace

judgement judge_rank_without_gpu(const measured_run& run, const stored_baselines& stored) {
  judgement judged = before_checks(run);
  judged.hashes = stored.hashes;
  if (!run.faults.empty()) return judged;
  judged.problems = conflicts_with_baseline(run, stored);
  if (!judged.problems.empty()) return judged;
  if (is_known_to_use_none(run, stored)) {
    judged.outcome = verdict::pass;
  } else {
    judged.problems = {unnamed_rank_problem(run)};
    judged.update_flags = {{flag_for(run)}};
  }
  return judged;
}

approval approve_rank_without_gpu(const measured_run& run, const stored_baselines& stored,
                                  const approval_options& options) {
  approval outcome{.refusals =
                       run.faults.empty() ? conflicts_with_baseline(run, stored) : run.faults};
  const bool is_named = options.ranks_without_gpu.contains(run.rank.value_or(0));
  if (!outcome.refused() && !is_named && !is_known_to_use_none(run, stored))
    outcome.refusals = {unnamed_rank_problem(run)};
  if (outcome.refused()) return outcome;
  // The arguments are not stored, since they depend on whether exec runs inside the launcher.
  outcome.profile = {.name = run.name, .processes = run.processes, .from_exec = run.file.empty()};
  return outcome;
}

}  // namespace vramledger
