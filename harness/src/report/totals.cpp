#include "report/totals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/data/job_ranks.hpp"
#include "common/support/text.hpp"

namespace vramledger {

verdict overall_verdict(std::span<const case_result> results) {
  verdict overall = verdict::skip;
  for (const case_result& result : results) overall = std::max(overall, result.judged.outcome);
  return overall;
}

int exit_code_of(verdict outcome) {
  constexpr std::array codes{77, 0, 3, 1};  // skip, pass, unknown, fail
  return codes[static_cast<std::size_t>(outcome)];
}

void mark_incomplete_jobs_unknown(std::span<case_result> results) {
  std::vector<measured_run*> runs;
  for (case_result& result : results) runs.push_back(&result.run);
  require_all_ranks(runs);
  require_each_rank_once(runs);
  for (case_result& result : results) {
    if (result.run.faults.empty()) continue;
    result.judged.outcome = std::max(result.judged.outcome, verdict::unknown);
    result.judged.update_flags.reset();
  }
}

std::vector<job_summary> summarize_jobs(std::span<const case_result> results) {
  std::map<std::string, std::vector<const case_result*>> jobs;
  for (const case_result& result : results) {
    if (result.run.rank) jobs[result.run.case_name].push_back(&result);
  }
  struct rank_totals {
    verdict outcome = verdict::skip;
    double peak = 0;
  };
  std::vector<job_summary> summaries;
  for (const auto& [name, entries] : jobs) {
    std::map<std::int64_t, rank_totals> ranks;
    std::int64_t without_gpu = 0;  // counted as ranks, but kept out of the mean
    for (const case_result* entry : entries) {
      if (is_without_gpu(entry->run) && entry->judged.outcome == verdict::pass) {
        ++without_gpu;
        continue;
      }
      auto& [outcome, peak] = ranks[*entry->run.rank];
      outcome = std::max(outcome, entry->judged.outcome);
      peak += entry->run.figures.taken_exact.whole_peak().value_or(0);
    }
    if (ranks.size() < 2) continue;
    const auto worst = std::ranges::max_element(ranks, {}, [](const auto& rank) {
      return std::pair(rank.second.outcome, rank.second.peak);
    });
    const auto highest =
        std::ranges::max_element(ranks, {}, [](const auto& rank) { return rank.second.peak; });
    job_summary job{.name = name,
                    .ranks = std::ssize(ranks) + without_gpu,
                    .worst_rank = worst->first,
                    .worst_verdict = worst->second.outcome,
                    .worst_peak = worst->second.peak,
                    .highest_rank = highest->first,
                    .highest_peak = highest->second.peak};
    for (const auto& [rank, totals] : ranks) job.mean_peak += totals.peak;
    job.mean_peak /= static_cast<double>(ranks.size());
    if (job.mean_peak > 0) job.imbalance = job.highest_peak / job.mean_peak;
    summaries.push_back(std::move(job));
  }
  return summaries;
}

std::string describe(const job_summary& job) {
  return fmt::format(
      "{}: {} ranks; worst is rank {} ({}, peak {}); imbalance {:.2f} (rank {} peaks at {}, the "
      "mean is {})",
      job.name, job.ranks, job.worst_rank, name_of(job.worst_verdict), format_bytes(job.worst_peak),
      job.imbalance, job.highest_rank, format_bytes(job.highest_peak), format_bytes(job.mean_peak));
}

}  // namespace vramledger
