#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

// Reads the past versions of a baselines folder from git.

namespace vramledger {

struct commit_facts {
  std::string id;  // short
  std::string date;
  std::string subject;
};

// One file as one commit left it.
struct file_revision {
  commit_facts commit;
  std::string file;  // relative to the baselines folder
  std::string blob;  // empty if the commit deleted the file
};

// What git knows of a baselines folder, along the current branch. A merge counts as one change.
class git_revisions {
 public:
  explicit git_revisions(const std::filesystem::path& folder);

  // Why some revisions are missing, and the remedy. Empty if none is missing.
  [[nodiscard]] const std::string& gap() const { return gap_; }
  // The oldest first.
  [[nodiscard]] const std::vector<file_revision>& all() const { return revisions_; }

  // Calls `take` with each blob's text in turn, or with none if git does not have the blob.
  void read(const std::vector<std::string>& blobs,
            const std::function<void(const std::optional<std::string>&)>& take) const;

 private:
  std::vector<std::string> git_;  // the start of each command
  std::string gap_;
  std::vector<file_revision> revisions_;
};

}  // namespace vramledger
