#include "measure/invocation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

// "--deck=/home/ci/decks/a.in" gives "--deck=a.in". A word can be a whole line of shell.
std::string with_paths_cut(std::string_view word) {
  constexpr std::string_view separators = " \t\n=,:;'\"<>";
  std::string cut;
  std::size_t path_start = 0;
  for (std::size_t at = 0; at < word.size(); ++at) {
    if (word[at] == '/') {
      const bool ends_path = at + 1 == word.size() || word[at + 1] == '/' ||
                             separators.find(word[at + 1]) != std::string_view::npos;
      if (!ends_path) cut.resize(path_start);
      continue;
    }
    cut += word[at];
    if (separators.find(word[at]) != std::string_view::npos) path_start = cut.size();
  }
  return stored_form_of(cut);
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

invocation invocation_of(const program& watched) {
  invocation given{with_paths_cut(watched.command.front())};
  for (const std::string& word : std::span(watched.command).subspan(1))
    given.arguments.push_back(with_paths_cut(word));
  for (const suppression& each : watched.suppressions)
    given.suppressions.push_back(stored_form_of(each.text()));
  for (const std::string& file : watched.inputs)
    given.inputs.push_back(input_of(std::filesystem::path(watched.folder) / file));
  given.step_range = stored_form_of(watched.step.range);
  std::ranges::sort(given.suppressions);
  std::ranges::sort(given.inputs, {},
                    [](const invocation::input& each) { return std::tie(each.name, each.hash); });
  return given;
}

}  // namespace vramledger
