#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The few of CTest's arguments that depend on the folder in which it runs.

namespace vramledger {

struct ctest_arguments {
  // Throws input_error if the build folder has no tests.
  explicit ctest_arguments(const std::vector<std::string>& given);

  std::filesystem::path build;
  std::vector<std::string> others;  // without --test-dir, and with absolute paths
};

// The folder of the project that was configured in or above `folder`. Empty if there is none.
std::filesystem::path source_folder_of_build(std::filesystem::path folder);

}  // namespace vramledger
