#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/base/posix.hpp"

namespace vramledger {

// These throw input_error, naming the file.
std::string read_file(const std::filesystem::path& file, std::int64_t limit);
void read_in_chunks(const std::filesystem::path& file,
                    const std::function<void(std::string_view)>& take);
void write_file(const std::filesystem::path& file, std::string_view text, bool durable = false);
// A kill or a full disk leaves the file whole, old or new. A link is followed.
void replace_file(const std::filesystem::path& file, std::string_view text);
// The same for several, of which none is replaced until all the new ones are on disk. Under a lock
// one name will do for all drafts, and what a killed writer leaves, the next one reuses.
void replace_files(const std::map<std::filesystem::path, std::string>& texts_by_name,
                   std::string_view draft_suffix = "new");
// Makes the folder, and keeps others who lock it waiting while the result lives.
descriptor lock_folder(const std::filesystem::path& root);

// A name as one harmless path component. Different names give different components.
std::string file_stem_for(std::string_view name);
// The way back. Of a name that was too long for a file, only the start.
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
