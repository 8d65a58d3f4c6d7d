#include "predict/recording/folder_mirror.hpp"

#include <sys/statvfs.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <map>

#include "common/base/limits.hpp"
#include "common/support/error.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

// Each run gets a new copy, and a folder may hold a data set or a whole build.
constexpr std::size_t most_entries_copied = 2000;
constexpr std::uintmax_t most_bytes_copied = 256 * mib;

fs::path resolved(const fs::path& path) {
  std::error_code unknown;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path / "."), unknown);
  return whole.has_filename() ? whole : whole.parent_path();
}

// Empty if the folder cannot be read.
std::vector<fs::directory_entry> sorted_entries_of(const fs::path& folder,
                                                   std::size_t most = SIZE_MAX) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator each(folder, error);
       !error && each != fs::directory_iterator() && entries.size() < most; each.increment(error))
    entries.push_back(*each);
  std::sort(entries.begin(), entries.end());
  return entries;
}

// A binary is never copied, since its libraries and debug information are found by its real path.
bool is_a_binary(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start == "\177ELF";
}

// Git's own files and a Python environment are no program's output.
bool is_a_tools_folder(const fs::path& folder) {
  std::error_code unknown;
  return folder.filename() == ".git" || fs::exists(folder / "pyvenv.cfg", unknown) ||
         fs::exists(folder / "conda-meta", unknown);
}

}  // namespace

folder_mirror::folder_mirror(const fs::path& root, const fs::path& folder,
                             const std::vector<fs::path>& written_files)
    : root_(resolved(root.parent_path()) / root.filename()) {
  choose_copies(resolved(folder));
  add_folders_on_path(folder);
  for (const fs::path& file : written_files) add_folders_on_path(file.parent_path());
  try {
    for (const fs::path& each : folders_) fs::create_directories(root_ / each.relative_path());
    for (const fs::path& each : folders_) {
      for (const fs::directory_entry& entry : sorted_entries_of(each)) {
        if (!folders_.contains(entry.path())) add_to_mirror(entry);
      }
    }
    for (const fs::path& file : written_files) fs::remove(mirrored_file(file));
  } catch (const fs::filesystem_error& error) {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
    throw input_error(root_,
                      "the program's folder cannot be copied here: " + error.code().message(),
                      "Point TMPDIR at a folder with room");
  }
}

folder_mirror::~folder_mirror() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

// The nearest folders first, and of each the smallest files.
void folder_mirror::choose_copies(const fs::path& folder) {
  std::error_code unknown;
  struct statvfs disk {};
  const bool can_execute =
      statvfs(root_.parent_path().c_str(), &disk) == 0 && (disk.f_flag & ST_NOEXEC) == 0;
  std::uintmax_t bytes_left =
      std::min<std::uintmax_t>(most_bytes_copied, disk.f_bavail * disk.f_frsize / 4);
  std::size_t entries_left = most_entries_copied;
  for (std::deque waiting{folder}; !waiting.empty() && entries_left > 0; waiting.pop_front()) {
    const auto entries = sorted_entries_of(waiting.front(), entries_left + 1);
    if (entries.size() > entries_left && waiting.front() != folder) continue;
    entries_left -= std::min(entries.size(), entries_left);
    folders_.insert(waiting.front());
    std::multimap<std::uintmax_t, fs::path> files;
    for (const fs::directory_entry& entry : entries) {
      const fs::file_status status = entry.symlink_status(unknown);
      const bool is_executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
      if (fs::is_directory(status) && entry.path() != root_.parent_path() &&
          !is_a_tools_folder(entry))
        waiting.push_back(entry);
      if (fs::is_regular_file(status) && (can_execute || !is_executable) && !is_a_binary(entry))
        files.emplace(entry.file_size(unknown), entry);
    }
    for (const auto& [bytes, file] : files) {
      if (bytes > bytes_left) break;
      bytes_left -= bytes;
      copies_.insert(file);
    }
  }
}

// Mirrors each folder on the path, so that no link on the way leads out of the mirror.
void folder_mirror::add_folders_on_path(const fs::path& folder) {
  fs::path so_far;
  for (const fs::path& part : fs::absolute(folder / ".")) {
    so_far /= part;
    for (fs::path above = resolved(so_far); above.has_relative_path(); above = above.parent_path())
      folders_.insert(above);
  }
  folders_.insert("/");
}

void folder_mirror::add_to_mirror(const fs::directory_entry& entry) const {
  const fs::path mirrored = root_ / entry.path().relative_path();
  std::error_code error;
  if (copies_.contains(entry.path())) {
    // Caches, such as Python's, go by a file's time.
    if (fs::copy_file(entry, mirrored, error))
      return fs::last_write_time(mirrored, fs::last_write_time(entry, error), error);
    fs::remove(mirrored);
  }
  fs::path target = entry;
  if (entry.is_symlink(error)) {
    const fs::path next = entry.path().parent_path() / fs::read_symlink(entry, error);
    const fs::path inside = resolved(next.parent_path()) / next.filename();
    if (folders_.contains(resolved(next))) {
      target = mirrored_folder(next);
    } else if (!error && folders_.contains(inside.parent_path())) {
      target = mirrored_file(next);
    }
  }
  fs::create_symlink(target, mirrored);
}

fs::path folder_mirror::mirrored_folder(const fs::path& folder) const {
  return root_ / resolved(folder).relative_path();
}

fs::path folder_mirror::mirrored_file(const fs::path& file) const {
  return mirrored_folder(file.parent_path()) / file.filename();
}

std::string folder_mirror::original_of(const std::string& path) const {
  return path.starts_with(root_.string() + "/") ? path.substr(root_.string().size()) : path;
}

}  // namespace vramledger
