#include "measure/launch/invocation.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/glob.hpp"
#include "common/base/hash.hpp"
#include "common/support/files.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

// These variables say where things are on one machine, and do not change the workload.
constexpr auto machine_variables =
    spellings("*PATH", "*_LIBS", "*_DIR", "*HOME", "LD_*", "*_VISIBLE_DEVICES", "VRAMLEDGER_*");

bool lies_in(const fs::path& file, const fs::path& folder) {
  return folder.has_relative_path() && !file.lexically_relative(folder).string().starts_with("..");
}

// Drops the folders of a path that would differ in another checkout or on another machine.
std::string portable_path(const fs::path& typed, const fs::path& folder, const fs::path& project) {
  std::error_code unknown;
  const fs::path file = (folder / typed / "").lexically_normal().parent_path();
  if (fs::is_regular_file(file, unknown) && access(file.c_str(), X_OK) == 0) return file.filename();
  if (file == folder) return ".";
  if (lies_in(file, folder)) return file.lexically_relative(folder);
  for (fs::path ancestor = file; ancestor.has_relative_path(); ancestor = ancestor.parent_path()) {
    if (ancestor == project || fs::exists(ancestor / ".git", unknown) ||
        fs::exists(ancestor / "CMakeCache.txt", unknown))
      return file.lexically_relative(ancestor);
  }
  const bool is_temporary =
      lies_in(file, fs::temp_directory_path(unknown)) || lies_in(file, "/tmp");
  return is_temporary || !fs::is_regular_file(file, unknown)
             ? file.filename()
             : file.parent_path().filename() / file.filename();
}

invocation::input input_of(const std::filesystem::path& file) {
  std::error_code missing;
  if (exists(file, missing) && !is_regular_file(file, missing))
    throw input_error(file, "this input is not a plain file", "Name each input file by itself");
  std::uint64_t hash = stable_hash("");
  read_in_chunks(file, [&](std::string_view chunk) { hash = stable_hash(chunk, hash); });
  return {stored_form_of(file.filename().string()), fmt::format("{:016x}", hash)};
}

}  // namespace

invocation invocation_of(const program& watched, const fs::path& project) {
  const auto absolute_folder = [](const fs::path& folder) {
    return fs::absolute(folder / ".").lexically_normal().parent_path();
  };
  const auto portable = [&](const std::string& word) {
    return stored_form_of(with_paths_replaced(word, [&](std::string_view path) {
      return portable_path(path, absolute_folder(watched.folder), absolute_folder(project));
    }));
  };
  invocation given{stored_form_of(with_paths_cut(watched.command.front()))};
  std::vector<std::string> words(watched.command.begin() + 1, watched.command.end());
  if (watched.server) words.push_back("--load=" + watched.server->load);
  const std::size_t arguments = words.size();
  for (const auto& [name, value] : watched.environment)
    words.push_back(fmt::format("{}={}", name, value));
  std::vector<bool> is_ignored(words.size());
  for (const std::string& glob : watched.ignored_arguments) {
    const std::vector<bool> matches = words_matching(words, glob);
    // One glob serves all the tests of a suite, and need not match in each.
    if (std::ranges::count(matches, true) == 0 && !watched.is_test) {
      throw input_error(
          "--ignore-argument " + glob, "this matches no argument of the program",
          "Quote a glob of the whole word, such as '--seed=*', or of two, such as '--seed *'");
    }
    for (std::size_t at = 0; at < words.size(); ++at)
      is_ignored[at] = is_ignored[at] || matches[at];
    given.ignored_arguments.push_back(stored_form_of(glob));
  }
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string name = words[at].substr(0, words[at].find('='));
    if (is_ignored[at]) continue;
    if (at < arguments) {
      given.arguments.push_back(portable(words[at]));
    } else if (!matches_any(machine_variables, name)) {
      given.variables.push_back(
          fmt::format("{}={:016x}", stored_form_of(name), stable_hash(portable(words[at]))));
    }
  }
  std::ranges::sort(given.variables);
  for (const suppression& each : watched.suppressions)
    given.suppressions.push_back(stored_form_of(each.text()));
  // Its pattern is left out, since a line may move.
  if (!watched.elastic.empty()) given.suppressions.emplace_back("elastic");
  for (const std::string& file : watched.inputs)
    given.inputs.push_back(input_of(std::filesystem::path(watched.folder) / file));
  given.step_range = stored_form_of(watched.step.range);
  std::ranges::sort(given.suppressions);
  std::ranges::sort(given.inputs, {},
                    [](const invocation::input& each) { return std::tie(each.name, each.hash); });
  return given;
}

}  // namespace vramledger
