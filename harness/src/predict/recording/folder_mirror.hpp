#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace vramledger {

// A private mirror of the file system for one run of a program, removed by the destructor. `/a/b`
// is mirrored at `ROOT/a/b`, so that relative paths still work. A mount would need privileges.
//
// The program's folder is copied, up to a limit, so that what the program writes changes no file of
// the user's. Everything else is a symbolic link.
class folder_mirror {
 public:
  // `root` must not exist yet. `written_files` are left out, for the caller to write. Throws
  // input_error.
  folder_mirror(const std::filesystem::path& root, const std::filesystem::path& folder,
                const std::vector<std::filesystem::path>& written_files);
  folder_mirror(const folder_mirror&) = delete;
  folder_mirror& operator=(const folder_mirror&) = delete;
  ~folder_mirror();

  [[nodiscard]] std::filesystem::path mirrored_folder(const std::filesystem::path& folder) const;
  // Does not follow the file if it is a link.
  [[nodiscard]] std::filesystem::path mirrored_file(const std::filesystem::path& file) const;
  // The original of a path in the mirror. Any other path is returned unchanged.
  [[nodiscard]] std::string original_of(const std::string& path) const;

 private:
  void choose_copies(const std::filesystem::path& folder);
  void add_folders_on_path(const std::filesystem::path& folder);
  void add_to_mirror(const std::filesystem::directory_entry& entry) const;

  std::filesystem::path root_;
  // By the originals' paths, with no links in them.
  std::set<std::filesystem::path> folders_;
  std::set<std::filesystem::path> copies_;
};

}  // namespace vramledger
