#pragma once

#include "common/support/files.hpp"

namespace vramledger {

// A folder for CTest to run in, which stands for a project's build folder. Its test file puts our
// launcher before each of the project's tests, and its other entries are links. So nothing of the
// project's is edited, and the tests still run in their own folders.
class build_mirror {
 public:
  explicit build_mirror(std::filesystem::path build);

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
  // What CTest needs to read the mirror.
  [[nodiscard]] std::vector<std::string> arguments() const;
  [[nodiscard]] std::map<std::string, std::string> variables() const;

  // These two tell what CTest has logged. It lists disabled tests among the skipped.
  [[nodiscard]] std::string log_of_failed() const { return log_named("LastTestsFailed"); }
  [[nodiscard]] std::string log_of_skipped() const { return log_named("LastTestsDisabled"); }
  // Puts CTest's logs and reports where it would have written them.
  void copy_back() const;

 private:
  [[nodiscard]] std::string log_named(std::string_view name) const;

  std::filesystem::path build_;
  temporary_folder folder_;
  std::map<std::string, std::filesystem::file_time_type> earlier_logs_;  // by name
};

// Whether one of those logs lists a test.
bool is_in_log(const std::string& log, const std::string& test);

}  // namespace vramledger
