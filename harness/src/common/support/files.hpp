#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/base/posix.hpp"

// Reads and writes whole files. Errors throw input_error, which names the file.

namespace vramledger {

std::string read_file(const std::filesystem::path& file, std::int64_t limit);
void read_in_chunks(const std::filesystem::path& file,
                    const std::function<void(std::string_view)>& take);
void write_file(const std::filesystem::path& file, std::string_view text);
// A kill or a full disk leaves the file whole, old or new. A link is followed.
void replace_file(const std::filesystem::path& file, std::string_view text);
// Replaces several files, and none until all the new texts are on disk. Each is first written to
// ".NAME.SUFFIX". Writers that hold a lock can share the default suffix, so that the next one
// reuses the drafts that a killed one has left.
void replace_files(const std::map<std::filesystem::path, std::string>& texts_by_name,
                   std::string_view draft_suffix = "new");
// Makes the folder, and holds an exclusive lock on it until the descriptor is closed.
descriptor lock_folder(const std::filesystem::path& root);

// Escapes a name to one safe path component: "a/b" gives "a%2Fb". Different names give different
// components.
std::string file_stem_for(std::string_view name);
// Undoes file_stem_for. Of a name that was too long for a file, it gives only the start.
std::string name_of_stem(std::string_view stem);

class temporary_folder {
 public:
  temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace vramledger
