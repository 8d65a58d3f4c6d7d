#pragma once

#include <set>

#include "cli/console.hpp"
#include "cli/outputs.hpp"
#include "common/data/case_spec.hpp"
#include "gate/baselines/baseline_store.hpp"

namespace vramledger {

// Throws input_error for an --accept-debt that can accept nothing.
void check_debt_selectors(const approval_options& given);

// Collects the changes to a baselines folder, and writes them together. It locks the folder, so
// other updates wait.
class baseline_update {
 public:
  baseline_update(const options::measuring& given, const options::storing& storing,
                  result_source source, const console& out, update_command hint);

  // The entries of one case are stored together or not at all.
  void add_case(std::span<const case_result> entries);
  // Deletes the baselines that belong to none of these cases. It keeps them if a case has no
  // baseline yet, since that case may only have been renamed.
  void prune(const std::vector<case_spec>& cases);
  // Writes the files, prints what changed, and returns the exit code.
  int commit();

 private:
  struct planned_file {
    std::filesystem::path path;
    std::optional<baseline> before;
    baseline after;
    const measured_run* run = nullptr;
    std::vector<std::string> kept;
  };

  enum class case_kind { script, program };

  // Adds the entry's files to `files`, and returns whether they may be stored.
  bool plan(const case_result& entry, std::vector<planned_file>& files);
  void stage(const planned_file& file);
  [[nodiscard]] const case_spec* first_without_baseline(const std::vector<case_spec>& cases,
                                                        case_kind kind) const;

  approval_options approval_;
  bool strict_;
  bool dry_run_;
  result_source source_;
  const console& out_;
  update_command hint_;
  baseline_store store_;
  descriptor lock_;
  std::map<std::filesystem::path, std::string> texts_;
  std::set<std::filesystem::path> unchanged_;
  std::set<std::filesystem::path> pruned_;
  std::string report_;
  int refused_ = 0;
  int unmeasured_servers_ = 0;  // among the refused
  int skipped_ = 0;
};

}  // namespace vramledger
