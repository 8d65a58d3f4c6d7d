#pragma once

#include <set>

#include "cli/console.hpp"
#include "common/data/case_spec.hpp"
#include "gate/baselines/baseline_store.hpp"

namespace vramledger {

// Gathers the changes to a baselines folder, and makes them together. Other updates wait meanwhile.
class baseline_update {
 public:
  baseline_update(const options& given, const console& out, update_command hint);

  // The entries of one case are stored together or not at all.
  void add_case(std::span<const case_result> entries);
  // Deletes the baselines that belong to none of these cases, unless one of those may be their
  // heir.
  void prune(const std::vector<case_spec>& cases);
  // Returns the exit code.
  int commit();

 private:
  struct planned_file {
    std::filesystem::path path;
    std::optional<baseline> before;
    baseline after;
    const measured_run* run = nullptr;
    std::vector<std::string> kept;
  };

  bool plan(const case_result& entry, std::vector<planned_file>& files);
  void stage(const planned_file& file);
  [[nodiscard]] const case_spec* first_without_baseline(const std::vector<case_spec>& cases,
                                                        bool of_programs) const;

  const options& given_;
  const console& out_;
  update_command hint_;
  baseline_store store_;
  descriptor lock_;
  std::map<std::filesystem::path, std::string> texts_;
  std::set<std::filesystem::path> unchanged_;
  std::set<std::filesystem::path> pruned_;
  std::string report_;
  int refused_ = 0;
  int skipped_ = 0;
};

}  // namespace vramledger
