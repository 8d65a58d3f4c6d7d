#include "measure/ctest/test_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "common/support/files.hpp"
#include "common/support/text.hpp"
#include "measure/launch/program_environment.hpp"
#include "measure/launch/watched_launch.hpp"

namespace vramledger {
namespace {

constexpr std::string_view test_name_flag = "--vramledger-test=";
constexpr const char* test_folder_variable = "VRAMLEDGER_CTEST_TEST";
constexpr const char* launched_test_file = "test";
constexpr const char* gates_itself_file = "gates-itself";

// As CTest would find it: from the test's folder, then in its configuration's, then on CTest's own
// PATH. Empty if it is missing.
std::string find_test_program(const std::filesystem::path& given) {
  std::vector<std::filesystem::path> places{
      given,
      given.parent_path() / environment("VRAMLEDGER_CTEST_CONFIGURATION") / given.filename()};
  if (!given.has_parent_path()) {
    for (const std::string& folder : split(environment("VRAMLEDGER_CTEST_PATH"), ':'))
      places.push_back(folder / given);
  }
  const auto found = std::ranges::find_if(places, [](const std::filesystem::path& place) {
    std::error_code missing;
    return is_regular_file(place, missing) && access(place.c_str(), X_OK) == 0;
  });
  return found != places.end() ? absolute(*found).lexically_normal() : "";
}

// The fields end in NULs, since a name may hold any other byte.
void write_launched_test(const test_folder& folder, const launched_test& test) {
  std::vector<std::string> fields{test.name, std::to_string(test.number), test.folder,
                                  test.obstacle};
  std::ranges::copy(test.command, std::back_inserter(fields));
  std::string text;
  for (const std::string& field : fields) text += field + '\0';
  write_file(folder.path / launched_test_file, text);
}

void watch_test(launch& request, const std::string& number_and_name) {
  watch_settings settings = watch_settings::from_environment();
  const test_folder folder{std::filesystem::path(settings.folder) /
                           fmt::format("{:020}-{}", nanoseconds_since_boot(), getpid())};
  create_directories(folder.ledgers());
  const launched_test test{.name = number_and_name.substr(number_and_name.find(':') + 1),
                           .number = std::stoi(number_and_name),
                           .folder = std::filesystem::current_path(),
                           .obstacle = obstacle_to_watching({}).value_or(""),
                           .command = request.command};
  write_launched_test(folder, test);
  if (!test.obstacle.empty()) return;
  settings.folder = folder.ledgers();
  inject_watcher(request, settings);
  request.environment[test_folder_variable] = folder.path;
}

// An exit status would count as a pass under WILL_FAIL, and a signal never does.
[[noreturn]] void end_as_not_run(const std::string& why) {
  fmt::print(stderr, "vramledger: the test did not start: {}\n", printable(why));
  std::raise(SIGKILL);
  std::abort();
}

}  // namespace

pid_t test_folder::pid() const {
  const std::string name = path.filename();
  return std::stoi(name.substr(name.find('-') + 1));
}

// It has the name of the suite's folder, since a process reports a lost file to that name.
std::filesystem::path test_folder::ledgers() const {
  return path / path.parent_path().filename();
}

bool test_folder::gates_itself() const {
  return exists(path / gates_itself_file);
}

std::vector<test_folder> test_folders_in(const std::filesystem::path& suite) {
  std::vector<test_folder> folders;
  for (const auto& entry : std::filesystem::directory_iterator(suite)) {
    if (entry.is_directory()) folders.push_back({entry});
  }
  std::ranges::sort(folders, {}, &test_folder::path);
  return folders;
}

std::optional<launched_test> read_launched_test(const test_folder& folder) {
  if (!exists(folder.path / launched_test_file)) return std::nullopt;
  std::vector<std::string> fields =
      split(read_file(folder.path / launched_test_file, limits::case_file_bytes), '\0');
  if (fields.size() < 6) return std::nullopt;
  return launched_test{.name = fields[0],
                       .number = std::stoi(fields[1]),
                       .folder = fields[2],
                       .obstacle = fields[3],
                       .command = {fields.begin() + 4, fields.end() - 1}};
}

void become_test(std::vector<std::string> words) {
  try {
    // CTest also runs a program to list its tests, and that run has no name.
    std::optional<std::string> number_and_name;
    if (const auto flag = std::ranges::find_if(
            words, [](const std::string& word) { return word.starts_with(test_name_flag); });
        flag != words.end()) {
      number_and_name = flag->substr(test_name_flag.size());
      words.erase(flag);
    }
    const std::string program = find_test_program(words.at(0));
    if (program.empty()) end_as_not_run("could not find the executable " + words[0]);
    words[0] = program;
    launch request{.command = std::move(words)};
    if (number_and_name) watch_test(request, *number_and_name);
    become_process(request);
    end_as_not_run(program + ": " + last_error());
  } catch (const std::exception& error) {
    end_as_not_run(error.what());
  }
}

void leave_watch_of_suite() {
  const std::filesystem::path folder = environment(test_folder_variable);
  if (folder.empty()) return;
  std::error_code suite_has_ended;
  create_directory(folder / gates_itself_file, suite_has_ended);
  unsetenv(test_folder_variable);
  for (const auto& [name, value] : watch_settings{}.as_environment()) unsetenv(name.c_str());
  remove_injection_variables();
}

}  // namespace vramledger
