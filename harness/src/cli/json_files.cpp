#include "cli/json_files.hpp"

#include <strings.h>

#include <algorithm>
#include <set>

#include "cli/options.hpp"
#include "common/support/error.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

class folder_walk {
 public:
  // A file that the user names is taken whatever its extension.
  enum class found_by { user, walk };

  void add(const fs::path& path, found_by finder) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found) {
      // A broken link is an error, since it may stand for a folder of cases that is not checked
      // out.
      throw input_error(path,
                        fs::is_symlink(fs::symlink_status(path, error))
                            ? "this link leads nowhere"
                            : "there is no such file or folder",
                        "Check the path");
    }
    if (error) throw unreadable(path, error);
    if (fs::is_directory(status)) return add_folder(path);
    if (finder == found_by::walk && !is_named_like_json(path)) return;
    // Two links to one file are two cases, since each is named for its file.
    if (seen_.insert(fs::canonical(fs::absolute(path).parent_path()) / path.filename()).second)
      files.push_back(path);
  }

  std::vector<fs::path> files;

 private:
  static input_error unreadable(const fs::path& path, const std::error_code& error) {
    return {path, "cannot be read: " + error.message(), "Check its permissions"};
  }

  void add_folder(const fs::path& folder) {
    if (!seen_.insert(fs::canonical(folder)).second) return;
    std::error_code error;
    std::vector<fs::path> entries(fs::directory_iterator(folder, error), fs::directory_iterator());
    if (error) throw unreadable(folder, error);
    std::ranges::sort(entries);
    for (const fs::path& entry : entries) {
      const std::string name = entry.filename();
      if (!name.starts_with('.') && name != default_baselines) add(entry, found_by::walk);
    }
  }

  std::set<fs::path> seen_;
};

}  // namespace

bool is_named_like_json(const fs::path& file) {
  const std::string extension = file.extension();
  return strcasecmp(extension.c_str(), ".json") == 0 ||
         strcasecmp(extension.c_str(), ".jsonc") == 0;
}

std::vector<fs::path> json_files_in(const std::vector<std::string>& paths) {
  folder_walk walk;
  for (const std::string& path : paths) walk.add(path, folder_walk::found_by::user);
  return std::move(walk.files);
}

}  // namespace vramledger
