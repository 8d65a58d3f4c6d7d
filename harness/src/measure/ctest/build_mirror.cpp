#include "measure/ctest/build_mirror.hpp"

#include "common/base/limits.hpp"
#include "common/support/text.hpp"
#include "embedded_test_launch.hpp"

namespace vramledger {
namespace {

constexpr const char* ctest_test_file = "CTestTestfile.cmake";
constexpr const char* ctest_log_folder = "Testing/Temporary";

}  // namespace

build_mirror::build_mirror(std::filesystem::path build) : build_(std::move(build)) {
  write_file(path() / ctest_test_file, embedded_test_launch.front().second);
  for (const auto& entry : std::filesystem::directory_iterator(build_)) {
    const std::string name = entry.path().filename();
    if (name != ctest_test_file && name != "Testing") create_symlink(entry.path(), path() / name);
  }
  // The logs are our own, so that another run in the same build folder cannot mix its results in.
  // CTest orders the tests by the earlier run's costs, and --rerun-failed reads its failures.
  create_directories(path() / ctest_log_folder);
  std::error_code missing;
  copy_file(build_ / "Testing/TAG", path() / "Testing/TAG", missing);
  for (const auto& entry :
       std::filesystem::directory_iterator(build_ / ctest_log_folder, missing)) {
    const std::string name = entry.path().filename();
    if (name != "CTestCostData.txt" && !name.starts_with("LastTestsFailed")) continue;
    const std::filesystem::path copy = path() / ctest_log_folder / name;
    copy_file(entry, copy);
    last_write_time(copy, entry.last_write_time());
    earlier_logs_[name] = last_write_time(copy);
  }
}

// A preset, or the settings of a dashboard, would lead CTest back to the build folder.
std::vector<std::string> build_mirror::arguments() const {
  return {"--test-dir", path(), "--overwrite", "BuildDirectory=" + path().string()};
}

std::map<std::string, std::string> build_mirror::variables() const {
  return {{"VRAMLEDGER_CTEST_BUILD", build_}, {"VRAMLEDGER_CTEST_LAUNCHER", own_executable()}};
}

// For a dashboard, the file's name goes on with a tag.
std::string build_mirror::log_named(std::string_view name) const {
  std::string text;
  for (const auto& entry : std::filesystem::directory_iterator(path() / ctest_log_folder)) {
    const std::string file = entry.path().filename();
    const auto earlier = earlier_logs_.find(file);
    const bool is_new =
        earlier == earlier_logs_.end() || earlier->second != entry.last_write_time();
    if (is_new && file.starts_with(name)) text += read_file(entry, limits::stored_file_bytes);
  }
  return text;
}

void build_mirror::copy_back() const {
  using enum std::filesystem::copy_options;
  for (const auto& entry : std::filesystem::directory_iterator(path())) {
    const std::string name = entry.path().filename();
    if (entry.is_symlink() || name == ctest_test_file) continue;
    std::error_code error;
    copy(entry, build_ / name, recursive | overwrite_existing, error);
    // CTest too goes on without its logs.
    if (error && name != "Testing")
      throw input_error(build_ / name, "cannot be written: " + error.message(),
                        "Check its permissions");
  }
}

// Each entry is "NUMBER:NAME" and a newline.
bool is_in_log(const std::string& log, const std::string& test) {
  const std::string entry = ":" + test + "\n";
  for (std::size_t at = log.find(entry); at != std::string::npos; at = log.find(entry, at + 1)) {
    const std::size_t before = at == 0 ? 0 : log.find_last_not_of("0123456789", at - 1);
    if (before == std::string::npos || (log[before] == '\n' && before + 1 < at)) return true;
  }
  return false;
}

}  // namespace vramledger
