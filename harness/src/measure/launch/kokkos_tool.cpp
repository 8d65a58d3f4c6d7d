// Kokkos has two variables that name its tools, and aborts if both are set and differ. It reads
// them before any of our code is in the process. So if a shell script may set the one that we don't
// expect, we must set neither. The only way to know is to read the shell scripts.

#include "measure/launch/kokkos_tool.hpp"

#include <algorithm>
#include <deque>
#include <fstream>
#include <iterator>
#include <optional>
#include <set>
#include <sstream>

#include "common/base/posix.hpp"
#include "common/contract/watch_settings.hpp"
#include "common/support/text.hpp"
#include "measure/launch/program_environment.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr const char* older_kokkos_variable = "KOKKOS_PROFILE_LIBRARY";
constexpr std::size_t most_shell_scripts = 256;
constexpr std::uintmax_t largest_shell_script = 1U << 20U;

std::vector<std::string> words_of_shell_line(std::string line) {
  std::ranges::replace_if(
      line,
      [](char letter) {
        return std::string_view("\"'`;&|()<>=,").find(letter) != std::string_view::npos;
      },
      ' ');
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

// The text of a command and of its shell scripts, without comment lines. It covers any text file
// that the command names, and the shell scripts that those run or source.
class command_text {
 public:
  explicit command_text(const launch& request) : folder_(request.folder) {
    const auto search_path =
        split(variable_in_program(request.environment, "PATH").value_or(""), ':');
    for (const std::string& argument : request.command) {
      text_ += argument + '\n';
      // An argument may be a file name with spaces, or a line for `sh -c`, so try it as both.
      queue(folder_ / argument);
      for (const std::string& word : words_of_shell_line(argument)) queue(folder_ / word);
    }
    for (const std::string& folder : search_path) {
      if (!request.command.empty()) queue(folder_ / folder / request.command.front());
    }
    for (; !unread_.empty(); unread_.pop_front()) read(unread_.front());
  }

  [[nodiscard]] bool mentions(std::string_view word) const {
    return text_.find(word) != std::string::npos;
  }

 private:
  void queue(const fs::path& file) {
    std::error_code not_regular;
    const std::uintmax_t bytes = fs::file_size(file, not_regular);
    if (not_regular || bytes == 0 || bytes > largest_shell_script ||
        seen_.size() >= most_shell_scripts)
      return;
    if (seen_.insert(file.lexically_normal()).second) unread_.push_back(file);
  }

  void read(const fs::path& file) {
    std::ifstream input(file);
    for (std::string line; std::getline(input, line) && line.find('\0') == std::string::npos;) {
      const std::vector<std::string> words = words_of_shell_line(line);
      if (words.empty() || words.front().starts_with('#')) continue;
      text_ += line + '\n';
      bool sources = false;
      for (const std::string& word : words) {
        if (sources || word.ends_with(".sh")) {
          queue(folder_ / word);
          queue(file.parent_path() / base_name(word));  // for "$(dirname "$0")/env.sh"
        }
        sources = sources || word == "source" || word == ".";
      }
    }
  }

  fs::path folder_;
  std::set<fs::path> seen_;
  std::deque<fs::path> unread_;
  std::string text_;
};

}  // namespace

void put_kokkos_tool_first(const std::string& tool, launch& request) {
  const auto newer = variable_in_program(request.environment, kokkos_tools_variable);
  const auto older = variable_in_program(request.environment, older_kokkos_variable);
  const bool is_declined = request.environment.contains(kokkos_tools_variable) && newer->empty();
  if (is_declined) return;
  const command_text text(request);
  if (text.mentions(older_kokkos_variable) || (older && text.mentions(kokkos_tools_variable)))
    return;

  std::string tools = tool;
  for (const std::string& users_tool :
       split(newer && !newer->empty() ? *newer : older.value_or(""), ';')) {
    // Under an outer `vramledger exec`, the list already has a watcher.
    if (!users_tool.empty() && base_name(users_tool) != base_name(tool)) tools += ';' + users_tool;
  }
  request.environment[kokkos_tools_variable] = tools;
  if (older) request.environment[older_kokkos_variable] = tools;
}

}  // namespace vramledger
