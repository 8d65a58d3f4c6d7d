#include "gate/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace vramledger {
namespace {

template <class Result>
std::map<std::string, std::vector<Result*>> jobs_in(std::span<Result> results) {
  std::map<std::string, std::vector<Result*>> jobs;
  for (Result& result : results) {
    if (result.rank) jobs[result.case_name].push_back(&result);
  }
  return jobs;
}

std::vector<std::string> faults_of_job(const std::vector<case_result*>& entries) {
  constexpr std::size_t listed = 8;
  std::set<std::string_view> names;
  std::set<std::int64_t> present;
  std::set<std::int64_t> repeated;
  std::int64_t size = 0;
  for (const case_result* entry : entries) {
    present.insert(*entry->rank);
    if (!names.insert(entry->name).second) repeated.insert(*entry->rank);
    size = std::max({size, entry->processes.ranks, *entry->rank});
  }
  std::vector<std::string> missing;
  for (std::int64_t rank = 0; rank < size && missing.size() <= listed; ++rank) {
    if (!present.contains(rank))
      missing.push_back(missing.size() < listed ? std::to_string(rank) : "...");
  }
  std::vector<std::string> faults;
  if (!missing.empty()) {
    faults.push_back(
        fmt::format("rank {} of {} is missing. Check that every rank ran on a GPU and that all "
                    "results are given",
                    join(missing, ", "), size));
  }
  if (!repeated.empty()) {
    faults.push_back(fmt::format(
        "rank {} is repeated. Give each rank's result once, all from one run", *repeated.begin()));
  }
  return faults;
}

}  // namespace

void require_all_ranks(std::span<case_result> results) {
  for (const auto& [name, entries] : jobs_in(results)) {
    for (const std::string& fault : faults_of_job(entries)) {
      for (case_result* entry : entries) {
        if (std::ranges::find(entry->faults, fault) == entry->faults.end())
          entry->faults.push_back(fault);
        entry->outcome = std::max(entry->outcome, verdict::unknown);
        entry->update_flags.reset();
      }
    }
  }
}

std::vector<job_summary> summarize_jobs(std::span<const case_result> results) {
  std::vector<job_summary> summaries;
  for (const auto& [name, entries] : jobs_in(results)) {
    std::map<std::int64_t, std::pair<verdict, double>> ranks;
    for (const case_result* entry : entries) {
      auto& [outcome, peak] = ranks[*entry->rank];
      outcome = std::max(outcome, entry->outcome);
      peak += entry->figures.taken_exact.or_zero(number::peak);
    }
    if (ranks.size() < 2) continue;
    const auto worst =
        std::ranges::max_element(ranks, {}, [](const auto& rank) { return rank.second; });
    const auto highest =
        std::ranges::max_element(ranks, {}, [](const auto& rank) { return rank.second.second; });
    job_summary job{name,
                    std::ssize(ranks),
                    worst->first,
                    worst->second.first,
                    worst->second.second,
                    highest->first,
                    highest->second.second};
    for (const auto& [rank, state] : ranks) job.mean_peak += state.second;
    job.mean_peak /= static_cast<double>(job.ranks);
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
