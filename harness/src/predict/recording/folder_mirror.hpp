#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace vramledger {

// A private likeness of the file system for one run of a program, for as long as this lives.
// `/a/b` has its likeness at `ROOT/a/b`, so that each relative path leads where it did.
//
// The program's folder is copied, up to a limit, so that what it writes changes no file of the
// user's. All else is there as links.
class folder_mirror {
 public:
  // `root` must not exist yet. `own_files` are left out, to be written. Throws input_error.
  folder_mirror(const std::filesystem::path& root, const std::filesystem::path& folder,
                const std::vector<std::filesystem::path>& written_files);
  folder_mirror(const folder_mirror&) = delete;
  folder_mirror& operator=(const folder_mirror&) = delete;
  ~folder_mirror();

  [[nodiscard]] std::filesystem::path mirrored_folder(const std::filesystem::path& folder) const;
  // Of the name itself, even if that is a link.
  [[nodiscard]] std::filesystem::path mirrored_file(const std::filesystem::path& file) const;
  // The way back. Any other path stays as it is.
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
