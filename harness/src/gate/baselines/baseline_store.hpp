#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "common/support/files.hpp"
#include "common/support/json.hpp"
#include "gate/baselines/baseline.hpp"

namespace vramledger {

inline constexpr std::string_view portable_profile = "portable";
inline constexpr std::string_view model_profile_prefix = "model-";

// The baselines folder: PROFILE/CASE.json.
class baseline_store {
 public:
  explicit baseline_store(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] std::filesystem::path file_of(std::string_view profile,
                                              std::string_view name) const;
  // Where to write a baseline. The folder must be locked.
  [[nodiscard]] std::filesystem::path claim(std::string_view profile, std::string_view name);
  // Those of that name, for a run of this kind on its device. A missing file is no baseline. One
  // that is damaged, or another owner's, throws.
  [[nodiscard]] stored_baselines load(const std::string& name, const measured_run& run) const;
  // The run's own. For a planted defect: those of the case that it is judged against, or none.
  [[nodiscard]] stored_baselines load_for(const measured_run& run) const;
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  [[nodiscard]] std::vector<std::string> profiles() const;
  // The ranks of the program that have a baseline on this profile, each with one of its files.
  [[nodiscard]] const std::map<std::int64_t, std::filesystem::path>& ranks_of(
      std::string_view profile, const std::string& name) const;

  // Keeps other updates waiting while the result lives.
  [[nodiscard]] descriptor lock() const { return lock_folder(root_); }

 private:
  [[nodiscard]] stored_baselines load_own(const measured_run& run) const;
  [[nodiscard]] stored_baselines load_without_gpu(const measured_run& run) const;

  std::filesystem::path root_;
  // By profile and name. Each of a job's ranks may ask, so a folder is listed only once.
  mutable std::map<std::pair<std::string, std::string>,
                   std::map<std::int64_t, std::filesystem::path>>
      ranks_;
  // For each folder, its files' names by their lower-case form.
  std::map<std::filesystem::path, std::multimap<std::string, std::string>> claimed_;
};

// Whose ranks without a GPU count for a case: a planted defect has its twin's.
inline std::string owner_of_baselines(const rules& asked, const std::string& case_name) {
  return asked.expected && asked.expected->against ? *asked.expected->against : case_name;
}

// A program's baseline does, and a script's portable one. A script's profile does not.
bool holds_all_gauges(const baseline& stored);

std::string text_of(const baseline& stored);
// Of the figures alone: layout, line endings and the reasons for debt don't change it.
std::string hash_of_baseline(json stored);
baseline parse_baseline(std::string_view text, const std::string& file);

}  // namespace vramledger
