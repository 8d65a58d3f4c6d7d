#include "data/job_ranks.hpp"

#include <map>
#include <set>

namespace vramledger {
namespace {

// "1, 2, ..." for those of the `size` that are not present; empty if all are.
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

std::vector<std::string> faults_of_job(const std::vector<measured_run*>& entries) {
  std::set<std::string_view> names;
  std::set<std::int64_t> present;
  std::set<std::int64_t> repeated;
  std::int64_t size = 0;
  for (const measured_run* entry : entries) {
    present.insert(*entry->rank);
    if (!names.insert(entry->name).second) repeated.insert(*entry->rank);
    size = std::max({size, entry->processes.ranks, *entry->rank});
  }
  std::vector<std::string> faults;
  if (const std::string missing = missing_ranks(present, size); !missing.empty()) {
    faults.push_back("rank " + missing + " of " + std::to_string(size) +
                     " is missing. Check that every rank ran on a GPU and that all results are "
                     "given");
  }
  if (!repeated.empty()) {
    faults.push_back("rank " + std::to_string(*repeated.begin()) +
                     " is repeated. Give each rank's result once, all from one run");
  }
  return faults;
}

}  // namespace

void require_all_ranks(const std::vector<measured_run*>& runs) {
  std::map<std::string_view, std::vector<measured_run*>> jobs;
  for (measured_run* run : runs) {
    if (run->rank) jobs[run->case_name].push_back(run);
  }
  for (const auto& [name, entries] : jobs) {
    for (const std::string& fault : faults_of_job(entries)) {
      for (measured_run* entry : entries) add_fault(*entry, fault);
    }
  }
}

}  // namespace vramledger
