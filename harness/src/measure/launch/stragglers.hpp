#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/support/process.hpp"

namespace vramledger {

// Whether a process that has its ledger file in this folder still uses CUDA.
bool is_cuda_still_used(const std::filesystem::path& ledger_folder);

// The processes that outlive the one that we started. Any of them may yet start CUDA, and any may
// be a daemon that never ends.
class stragglers {
 public:
  stragglers(std::filesystem::path ledger_folder, std::optional<double> timeout_seconds)
      : ledger_folder_(std::move(ledger_folder)), timeout_seconds_(timeout_seconds) {}

  // For `launch::should_keep_waiting`.
  bool are_worth_waiting_for(const ending& end, double seconds, const std::set<pid_t>& orphans);

  // These two describe the moment when the waiting ended. The names are of those that were left.
  [[nodiscard]] bool use_cuda() const { return use_cuda_; }
  [[nodiscard]] const std::vector<std::string>& other_names() const { return other_names_; }

 private:
  std::filesystem::path ledger_folder_;
  std::optional<double> timeout_seconds_;
  bool use_cuda_ = false;
  std::vector<std::string> other_names_;
};

}  // namespace vramledger
