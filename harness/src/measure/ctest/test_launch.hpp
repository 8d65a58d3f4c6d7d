#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// What happens inside CTest. Our launcher notes which test it is, and then becomes that test with
// the watcher injected. So CTest sees the test's own output, status and signals.

namespace vramledger {

// One run of one test. Its folder lies in that of the whole suite.
struct test_folder {
  [[nodiscard]] pid_t pid() const;
  [[nodiscard]] std::filesystem::path ledgers() const;
  // Whether it has called vramledger, whose processes are not watched a second time.
  [[nodiscard]] bool gates_itself() const;

  std::filesystem::path path;
};

struct launched_test {
  std::string name;
  int number = 1;  // among the tests of that name
  std::string folder;
  std::string obstacle;  // why it is not watched; usually empty
  std::vector<std::string> command;
};

// In the order in which they started.
std::vector<test_folder> test_folders_in(const std::filesystem::path& suite);
// None if the test was killed before it could start.
std::optional<launched_test> read_launched_test(const test_folder& folder);

// `words` are a test's command, and the word that names it.
[[noreturn]] void become_test(std::vector<std::string> words);

// If this process belongs to such a test, keeps the suite's watcher out of it and its children.
void leave_watch_of_suite();

}  // namespace vramledger
