#include "common/data/job_ranks.hpp"

#include <map>
#include <set>

namespace vramledger {
namespace {

// Lists the ranks below `size` that are not present, as "1, 2, ...". Empty if all are.
std::string missing_ranks(const std::set<std::int64_t>& present, std::int64_t size) {
  constexpr int most_listed = 8;
  std::string list;
  int listed = 0;
  for (std::int64_t rank = 0; rank < size; ++rank) {
    if (present.contains(rank)) continue;
    if (listed == most_listed) return list + ", ...";
    list += (listed++ == 0 ? "" : ", ") + std::to_string(rank);
  }
  return list;
}

// Empty if the job is complete.
std::string fault_of_job(const std::vector<measured_run*>& entries, bool has_other_runs) {
  std::set<std::int64_t> present;
  std::int64_t size = 0;
  for (const measured_run* entry : entries) {
    present.insert(*entry->rank);
    size = std::max({size, entry->processes.ranks, entry->least_ranks, *entry->rank});
  }
  const std::string missing = missing_ranks(present, size);
  if (missing.empty()) {
    const bool has_no_gpu = std::ranges::all_of(
        entries, [](const measured_run* each) { return is_without_gpu(*each); });
    return has_no_gpu ? "no rank used a GPU. Check that the job has one, and that it uses it" : "";
  }
  std::string fault = "rank " + missing + " of " + std::to_string(size) + " is missing";
  if (has_other_runs) {
    return fault + " from the job " + entries[0]->job +
           ", and the other results are of another run. Empty the folder before each run";
  }
  fault += ". Check that every rank ran on a GPU and that all results are given";
  if (entries[0]->processes.ranks == 0)
    fault += "; if the job is now smaller, delete the baselines of those ranks";
  if (entries[0]->trace) return fault;  // a recording takes no such flag
  return fault +
         "; if some are meant to use none, run it again and update with --ranks-without-gpu";
}

}  // namespace

void require_all_ranks(const std::vector<measured_run*>& runs) {
  std::map<std::string_view, std::map<std::string_view, std::vector<measured_run*>>> jobs_by_case;
  for (measured_run* run : runs) {
    if (run->rank) jobs_by_case[run->case_name][run->job].push_back(run);
  }
  for (const auto& [name, jobs] : jobs_by_case) {
    for (const auto& [identity, entries] : jobs) {
      const std::string fault = fault_of_job(entries, jobs.size() > 1);
      if (fault.empty()) continue;
      for (measured_run* entry : entries) add_fault(*entry, fault);
    }
  }
}

void require_all_ranks(std::vector<measured_run>& runs) {
  std::vector<measured_run*> all;
  all.reserve(runs.size());
  for (measured_run& run : runs) all.push_back(&run);
  require_all_ranks(all);
}

void require_each_rank_once(const std::vector<measured_run*>& runs) {
  std::set<std::string_view> names;
  std::map<std::string_view, std::int64_t> repeated_by_case;
  for (const measured_run* run : runs) {
    if (run->rank && !names.insert(run->name).second)
      repeated_by_case.try_emplace(run->case_name, *run->rank);
  }
  for (measured_run* run : runs) {
    const auto repeated = repeated_by_case.find(run->case_name);
    if (!run->rank || repeated == repeated_by_case.end()) continue;
    add_fault(*run, "rank " + std::to_string(repeated->second) +
                        " is repeated. Give each rank's result once, all from one run");
  }
}

}  // namespace vramledger
