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

// Finds and reads the files of the baselines folder, which are PROFILE/CASE.json.
class baseline_store {
 public:
  explicit baseline_store(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] std::filesystem::path file_of(std::string_view profile,
                                              std::string_view name) const;
  // Where to write a baseline. The folder must be locked.
  [[nodiscard]] std::filesystem::path claim(std::string_view profile, std::string_view name);
  // The baselines of that name for the run's device. A missing file is no error. Throws input_error
  // for a file that is damaged, or belongs to another case.
  [[nodiscard]] stored_baselines load(const std::string& name, const measured_run& run) const;
  // The run's own baselines. For a planted defect, those of the case that it is judged against.
  [[nodiscard]] stored_baselines load_for(const measured_run& run) const;
  // The figures of a program's baseline, if it has one.
  [[nodiscard]] std::optional<measurement> figures_for(const measured_run& run) const;
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  [[nodiscard]] std::vector<std::string> profiles() const;
  // The ranks of the program that have a baseline on this profile, each with one of its files.
  [[nodiscard]] const std::map<std::int64_t, std::filesystem::path>& ranks_of(
      std::string_view profile, const std::string& name) const;

  // Other updates wait for as long as the returned descriptor lives.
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

// The name of the case whose baselines judge this one. Only a planted defect has another's.
inline std::string owner_of_baselines(const rules& asked, const std::string& case_name) {
  return asked.expected && asked.expected->against ? *asked.expected->against : case_name;
}

// True for a program's baseline and a script's portable one, and false for a script's profile.
bool holds_all_gauges(const baseline& stored);

std::string text_of(const baseline& stored);
// Hashes only the figures, so that layout, line endings and the reasons for debt don't change it.
std::string hash_of_baseline(json stored);
baseline parse_baseline(std::string_view text, const std::string& file);

}  // namespace vramledger
