#pragma once

#include <span>
#include <string>
#include <vector>

#include "gate/judgement.hpp"

// Combines several results into one verdict, and summarizes the ranks of each job.

namespace vramledger {

verdict overall_verdict(std::span<const case_result> results);
int exit_code_of(verdict outcome);

// Makes the verdicts of a job unknown if one of its ranks is missing or repeated. Ranks that were
// judged separately could not see that.
void mark_incomplete_jobs_unknown(std::span<case_result> results);

// How the ranks of one job compare.
struct job_summary {
  std::string name;
  std::int64_t ranks = 0;
  std::int64_t worst_rank = 0;  // by verdict, then by peak
  verdict worst_verdict = verdict::pass;
  double worst_peak = 0;
  std::int64_t highest_rank = 0;
  double highest_peak = 0;  // of allocated + managed
  double mean_peak = 0;
  double imbalance = 1;  // the highest peak over the mean
};

std::vector<job_summary> summarize_jobs(std::span<const case_result> results);
std::string describe(const job_summary& job);

}  // namespace vramledger
