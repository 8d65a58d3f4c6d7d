#include "measure/ctest/ctest_arguments.hpp"

#include <algorithm>
#include <fstream>

#include "common/support/files.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

// CTest reads their files from the build folder.
constexpr auto flags_with_paths =
    spellings("--output-junit", "--resource-spec-file", "--tests-from-file", "--exclude-from-file");

// The rest of the first line that begins so; empty if there is none.
std::string text_after(std::string_view start, const std::filesystem::path& file) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(start)) return line.substr(start.size());
  }
  return "";
}

// CTest names it when it lists the tests.
std::filesystem::path build_folder_of_preset(const std::string& preset) {
  const temporary_folder folder;
  const std::filesystem::path printed = folder.path() / "printed";
  const std::filesystem::path log = folder.path() / "log";  // a quiet preset prints nothing
  const ending end =
      run_process({.command = {"ctest", "--preset", preset, "-N", "-R", "^$", "-O", log},
                   .output_file = printed});
  if (end.how == ending::cause::not_started)
    throw input_error("ctest", end.describe(), "Install CMake, and put it on the PATH");
  std::string build = text_after("Test project ", log);
  if (!build.empty()) return build;
  throw input_error("--preset " + preset, "CTest says " + quote(text_after("", printed)),
                    "Check it with ctest --list-presets, and configure and build it");
}

}  // namespace

ctest_arguments::ctest_arguments(const std::vector<std::string>& given) {
  std::string preset;
  std::vector<std::size_t> paths;  // places in `others`
  for (auto word = given.begin(); word != given.end(); ++word) {
    if (*word == "--") {
      others.insert(others.end(), word, given.end());
      break;
    }
    const std::string flag = word->substr(0, word->find('='));
    const bool has_path = std::ranges::count(flags_with_paths, flag) > 0;
    const bool has_value = flag != *word || word + 1 != given.end();
    if (!has_value || (!has_path && flag != "--test-dir" && flag != "--preset")) {
      others.push_back(*word);
      continue;
    }
    const std::string value = flag != *word ? word->substr(flag.size() + 1) : *++word;
    if (flag == "--test-dir") {
      build = value;
      continue;
    }
    others.insert(others.end(), {flag, value});
    has_path ? paths.push_back(others.size() - 1) : void(preset = value);
  }
  if (build.empty()) build = preset.empty() ? "." : build_folder_of_preset(preset);
  build = (absolute(build) / "").lexically_normal().parent_path();
  for (const std::size_t at : paths) others[at] = build / others[at];
  if (std::error_code missing; !exists(build / "CTestTestfile.cmake", missing)) {
    throw input_error(
        build, "there are no tests here: it has no CTestTestfile.cmake",
        "Name a build folder with --test-dir, of a project that calls enable_testing()");
  }
}

std::filesystem::path source_folder_of_build(std::filesystem::path folder) {
  for (std::error_code missing; folder.has_relative_path(); folder = folder.parent_path()) {
    if (exists(folder / "CMakeCache.txt", missing))
      return text_after("CMAKE_HOME_DIRECTORY:INTERNAL=", folder / "CMakeCache.txt");
  }
  return {};
}

}  // namespace vramledger
