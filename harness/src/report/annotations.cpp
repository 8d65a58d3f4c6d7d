// Renders findings as the "::error" lines of GitHub Actions.

#include <fmt/core.h>

#include <filesystem>

#include "common/support/text.hpp"
#include "report/documents.hpp"
#include "report/wording.hpp"

namespace vramledger {
namespace {

constexpr std::size_t most_annotations = 10;  // GitHub shows only this many errors for one step

std::string percent_encoded(std::string_view text, std::string_view special) {
  std::string encoded;
  for (const char letter : printable(text)) {
    encoded += special.find(letter) != std::string_view::npos ? fmt::format("%{:02X}", letter)
                                                              : std::string(1, letter);
  }
  return encoded;
}

std::string as_property(std::string_view text) {
  return percent_encoded(text, "%:,");
}

std::string path_in(std::string_view workspace, const std::string& file) {
  const std::string relative = std::filesystem::absolute(file).lexically_relative(workspace);
  return relative.empty() || relative.starts_with("..") ? file : relative;
}

// A script has no lines, so its case file is marked as a whole.
std::string position_of(const finding& breach, const measured_run& run,
                        std::string_view workspace) {
  if (!breach.suspects.empty() && breach.suspects[0].site.has_line()) {
    const stack_line& own = breach.suspects[0].site.own;
    return fmt::format("file={},line={},", as_property(path_in(workspace, own.file)), own.line);
  }
  return run.file.empty() ? "" : fmt::format("file={},", as_property(path_in(workspace, run.file)));
}

}  // namespace

std::string render_github_annotations(const case_result& result, std::string_view workspace) {
  if (result.judged.outcome != verdict::fail) return "";
  const auto groups = grouped_by_cause(result.judged.findings);
  std::string text;
  for (const auto& group : first_of(groups, most_annotations)) {
    const finding& first = *group.front();
    text += fmt::format(
        "::error {}title={}::{}\n", position_of(first, result.run, workspace),
        as_property(fmt::format("GPU memory of {}: {}", result.run.name, name_of(first.raised))),
        percent_encoded(
            join_present(
                {first.message, first.suspects.empty() ? "" : parts_of(first.suspects[0]).keeper,
                 first.hint},
                "; "),
            "%"));
  }
  return text;
}

}  // namespace vramledger
