#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/posix.hpp"
#include "gate/baseline.hpp"

namespace vramledger {

inline constexpr std::string_view portable_profile = "portable";

// The baselines folder: PROFILE/CASE.json.
class baseline_store {
 public:
  explicit baseline_store(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] std::filesystem::path file_of(std::string_view profile,
                                              std::string_view name) const;
  // A missing file is no baseline; a damaged one throws.
  [[nodiscard]] stored_baselines load(const std::string& name, const std::string& profile,
                                      bool is_program) const;
  // For a planted defect: those of the case that it is judged against, or none.
  [[nodiscard]] stored_baselines load_for(const measured_run& run) const;
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  [[nodiscard]] std::vector<std::string> profiles() const;

  // Keeps other updates waiting while the result lives.
  [[nodiscard]] descriptor lock() const;
  // Every file stays whole. None is replaced until all the new ones are on disk.
  static void write(const std::map<std::filesystem::path, std::string>& texts);

 private:
  std::filesystem::path root_;
};

std::string text_of(const baseline& stored);
// Of the figures alone: layout, line endings and the reasons for debt don't change it.
std::string hash_of(const std::optional<baseline>& stored);
baseline parse_baseline(std::string_view text, const std::string& file);

}  // namespace vramledger
