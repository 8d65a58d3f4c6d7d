// Renders results as Markdown, for a pull request or a job summary.

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "report/documents.hpp"
#include "report/totals.hpp"

namespace vramledger {
namespace {

// GitHub refuses a comment of more than 65,536 characters. Details leave room for the list of
// cases.
constexpr std::size_t most_bytes = 65'000;
constexpr std::size_t most_bytes_of_details = 48'000;
constexpr std::size_t longest_text = 600;
constexpr std::size_t cases_in_detail = 30;
constexpr std::size_t rows_shown = causes_named;

bool append_if_it_fits(std::string& text, const std::string& more, std::size_t most) {
  if (text.size() + more.size() > most) return false;
  text += more;
  return true;
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char letter : escape_markup(shortened(text, longest_text))) {
    if (std::string_view("\\`*_[]|~#!$").find(letter) != std::string_view::npos) escaped += '\\';
    // A plain "@" in a name would notify a GitHub user.
    escaped += letter == '@' ? "&#64;" : std::string(1, letter);
  }
  return escaped;
}

// Backticks cannot quote every text, least of all in a table, so this uses <code>.
std::string as_code(std::string_view text) {
  return text.empty() ? "" : "<code>" + escape_markdown(text) + "</code>";
}

std::string fenced(const char* language, std::vector<std::string> lines) {
  if (lines.empty()) return "";
  for (std::string& each : lines) each = printable(each);
  const std::string text = join(lines, "\n");
  const std::string fence(
      std::max<std::size_t>(3, static_cast<std::size_t>(std::ranges::count(text, '`')) + 1), '`');
  return fmt::format("{0}{1}\n{2}\n{0}\n\n", fence, language, text);
}

std::string render_suspect(const suspect& named) {
  const suspect_parts parts = parts_of(named);
  const std::string range = parts.range.empty() ? "" : "in " + escape_markdown(parts.range) + ": ";
  if (parts.line.empty()) {
    return fmt::format("  - {}**{}** {} ({})\n", range,
                       escape_markdown(named.name.empty() ? "assertion" : named.name),
                       escape_markdown(named.detail), escape_markdown(named.place));
  }
  return fmt::format("  - {}**{}** {} {} {}\n{}", range,
                     escape_markdown(join_present({parts.name, parts.line}, " ")),
                     escape_markdown(named.detail), as_code(parts.text),
                     escape_markdown(parts.place),
                     parts.keeper.empty() ? "" : "    - " + escape_markdown(parts.keeper) + "\n");
}

std::string render_owner_table(const std::vector<owner_change>& changes) {
  if (changes.empty()) return "";
  std::string text = "| change | owner | |\n|--:|---|---|\n";
  for (const owner_change& change : first_of(changes, rows_shown)) {
    const suspect_parts parts = parts_of(change.who);
    std::vector<std::string> owner{parts.name, parts.line,
                                   change.who.range.empty() ? "" : "in " + change.who.range};
    text += fmt::format("| {} | {} | {} |\n", format_change(change),
                        escape_markdown(join_present(std::move(owner), " ")),
                        parts.text.empty() ? escape_markdown(parts.place) : as_code(parts.text));
  }
  if (changes.size() > rows_shown)
    text += fmt::format("| | and {} more | |\n", changes.size() - rows_shown);
  return text + "\n";
}

std::string render_change_table(const std::vector<change>& changes) {
  if (changes.empty()) return "";
  std::string text = "| figure | baseline | now | change |\n|---|--:|--:|--:|\n";
  for (const change& each : first_of(changes, rows_shown)) {
    text += fmt::format("| {} | {} | {} | {} |\n", escape_markdown(each.subject), each.before,
                        each.after, each.difference);
  }
  if (changes.size() > rows_shown)
    text += fmt::format("| and {} more | | | |\n", changes.size() - rows_shown);
  return text + "\n";
}

std::string render_details(const case_result& result, const std::vector<change>& changes,
                           const update_command& command) {
  std::string text = fmt::format("### {}: {}\n\n{}\n\n", name_of(result.judged.outcome),
                                 escape_markdown(result.run.name),
                                 escape_markdown(device_and_coverage_of(result.run)));
  if (result.judged.outcome == verdict::pass) text += escape_markdown(summary_of(result)) + "\n\n";
  text += fenced("text", lines_of(size_changes_of(result), result.run.name));
  const std::vector<finding> findings = findings_except_fits(result);
  const auto groups = grouped_by_cause(findings);
  for (const auto& group : first_of(groups, rows_shown)) {
    text += fmt::format("- **{}**: {}\n", name_of(group[0]->raised),
                        escape_markdown(group[0]->message));
    for (const suspect& named : group[0]->suspects) text += render_suspect(named);
    if (!group[0]->hint.empty()) text += "  - " + escape_markdown(group[0]->hint) + "\n";
  }
  for (const std::string& reason : reasons_for_unknown(result))
    text += "- **why**: " + escape_markdown(reason) + "\n";
  for (const std::string& pool : describe_pools(result.run))
    text += "- **pool**: " + escape_markdown(pool) + "\n";
  const std::vector<std::string> remarks = notes_of(result);
  for (const std::string& remark : first_of(remarks, 2 * rows_shown))
    text += "- " + escape_markdown(remark) + "\n";
  if (remarks.size() > 2 * rows_shown)
    text += fmt::format("- and {} more\n", remarks.size() - 2 * rows_shown);
  text += "\n" + render_owner_table(owner_changes_of(result)) + render_change_table(changes);
  if (const auto next = advice_for(result, command))
    text += next->lead + ":\n\n" + fenced("sh", {next->command});
  return text;
}

std::string render_row(const case_result& result) {
  return fmt::format("| {} | {} | {} | {} |\n", escape_markdown(result.run.name),
                     name_of(result.judged.outcome), escape_markdown(summary_of(result)),
                     escape_markdown(join(notes_of(result), "; ")));
}

}  // namespace

std::string render_markdown(std::span<const case_result> results, const update_command& command) {
  std::string text = fmt::format("## GPU memory: {}\n\n", tally_of(results));
  for (const job_summary& job : summarize_jobs(results))
    append_if_it_fits(text, "Job " + escape_markdown(describe(job)) + "\n\n", most_bytes / 8);

  std::size_t detailed = 0;
  std::vector<const case_result*> rest;
  for (const case_result* result : worst_first(results)) {
    const std::vector<change> changes = changes_of(*result);
    const bool has_news = result->judged.outcome >= verdict::unknown || !changes.empty() ||
                          !size_changes_of(*result).empty() || result->judged.update_flags;
    if (has_news && detailed < cases_in_detail &&
        append_if_it_fits(text, render_details(*result, changes, command), most_bytes_of_details)) {
      ++detailed;
    } else {
      rest.push_back(result);
    }
  }
  if (rest.empty()) return text;

  text += "### Other cases\n\n| case | verdict | figures | notes |\n|---|---|---|---|\n";
  std::size_t listed = 0;
  while (listed < rest.size() && append_if_it_fits(text, render_row(*rest[listed]), most_bytes))
    ++listed;
  if (listed < rest.size()) text += fmt::format("| and {} more | | | |\n", rest.size() - listed);
  return text;
}

}  // namespace vramledger
