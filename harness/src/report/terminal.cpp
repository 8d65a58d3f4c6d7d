#include "report/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "report/wording.hpp"

namespace vramledger {
namespace {

constexpr std::size_t causes_shown = 4;
constexpr std::size_t suspects_shown = 3;
constexpr std::size_t groups_shown = 6;

// ANSI codes.
constexpr int ansi_red = 31;
constexpr int ansi_green = 32;
constexpr int ansi_yellow = 33;
constexpr int ansi_cyan = 36;

std::string painted(std::string_view text, int color, terminal_style style) {
  return style.color ? fmt::format("\x1b[1;{}m{}\x1b[0m", color, text) : std::string(text);
}

std::string label_of(verdict outcome, terminal_style style) {
  constexpr std::array labels{"SKIP", "PASS", "UNKNOWN", "FAIL"};
  constexpr std::array colors{ansi_cyan, ansi_green, ansi_yellow, ansi_red};
  const auto index = static_cast<std::size_t>(outcome);
  return painted(labels[index], colors[index], style);
}

// The other checks that the same cause fails, each with its gauge and only once.
std::string other_checks_of(const std::vector<const finding*>& group) {
  std::vector<std::string> mentions;
  for (const finding* each : group) {
    const std::string mention = fmt::format("{}{}",
                                            each->measure && each->raised != check::budget
                                                ? std::string(name_of(*each->measure)) + " "
                                                : "",
                                            name_of(each->raised));
    if (std::ranges::find(mentions, mention) == mentions.end()) mentions.push_back(mention);
  }
  return join(std::span(mentions).subspan(1), ", ");
}

std::string render_cause(const std::vector<const finding*>& group, terminal_style style) {
  const finding& first = *group.front();
  std::string text =
      fmt::format("  {}{}\n", painted(fmt::format("{:<8}", name_of(first.raised)), ansi_red, style),
                  printable(first.message));
  for (const suspect& named : first_of(first.suspects, suspects_shown))
    text += render_suspect(named, style);
  if (const std::string others = other_checks_of(group); !others.empty())
    text += terminal_line("", "same cause: " + others);
  for (const finding* each : group) {
    if (each != &first && each->raised == check::budget) text += terminal_line("", each->message);
  }
  if (!first.hint.empty()) text += terminal_line("", first.hint);
  return text;
}

std::string render_in_brief(const finding& first) {
  const suspect_parts words = first.suspects.empty() ? suspect_parts{.range = first.range}
                                                     : parts_of(first.suspects.front());
  return terminal_line(
      name_of(first.raised),
      join_present({words.range, words.name, words.line, first.message, first.hint}, "   "));
}

std::string render_left(const measurement& figures) {
  const std::vector<const block_group*> groups = groups_left(figures);
  if (groups.empty()) return "";
  std::string text = terminal_line("live", "when it ended, by range:");
  for (const block_group* group : first_of(groups, groups_shown)) {
    const std::string held = count_of(group->blocks_left, "block") + ", " +
                             format_bytes(group->bytes.or_zero(number::left));
    text += render_suspect(as_suspect(*group, held), {});
  }
  if (groups.size() > groups_shown)
    text += terminal_line(
        "", fmt::format("and {} more in the result file", groups.size() - groups_shown));
  return text;
}

std::string render_breakdown(const measurement& figures) {
  std::vector<std::string> parts;
  for (const breakdown_part& part : breakdown_of(figures)) {
    if (part.bytes == 0) continue;
    parts.push_back(fmt::format("{} {}{}", format_bytes(part.bytes), part.name,
                                part.range ? " (" + format_range(*part.range) + ")" : ""));
  }
  parts.resize(std::min(parts.size(), groups_shown));
  return terminal_line("", "measured at its peak is " + join(parts, " + "));
}

}  // namespace

std::string terminal_line(std::string_view label, std::string_view text) {
  return fmt::format("  {:<8}{}\n", label, printable(text));
}

std::string render_suspect(const suspect& named, terminal_style style, std::string_view label) {
  const suspect_parts words = parts_of(named);
  // The detail follows the suspect's name, or its line if it has no name.
  std::vector<std::string> parts{words.range, words.name, named.detail, words.text, words.place};
  parts.insert(parts.begin() + (words.name.empty() ? 2 : 3), words.line);
  std::string text = terminal_line(label, join_present(std::move(parts), "   "));
  if (!words.keeper.empty()) text += terminal_line("", words.keeper);
  if (!style.shows_stacks) return text;
  for (const stack_line& frame : named.site.stack)
    text += terminal_line("", "  at " + describe(frame));
  return text;
}

std::string render_findings(const std::vector<finding>& findings, terminal_style style) {
  const auto groups = grouped_by_cause(findings);
  std::string text;
  for (const auto& group : first_of(groups, causes_shown)) text += render_cause(group, style);
  for (std::size_t index = causes_shown; index < std::min(groups.size(), causes_named); ++index)
    text += render_in_brief(*groups[index].front());
  if (groups.size() > causes_named)
    text += terminal_line(
        "", fmt::format("and {} more causes in the result file", groups.size() - causes_named));
  return text;
}

std::string render_owner_changes(const std::vector<owner_change>& changes, terminal_style style) {
  const std::size_t shown = style.shows_stacks ? changes.size() : groups_shown;
  std::string text;
  for (const owner_change& change : first_of(changes, shown)) {
    const suspect_parts words = parts_of(change.who);
    std::vector<std::string> parts{format_change(change),
                                   words.name,
                                   words.line,
                                   words.text,
                                   words.text.empty() ? words.place : "",
                                   change.who.range.empty() ? "" : "in " + change.who.range};
    text += terminal_line(text.empty() ? "changes" : "", join_present(std::move(parts), "  "));
  }
  if (changes.size() > shown)
    text += terminal_line("", fmt::format("and {} more with --verbose", changes.size() - shown));
  return text;
}

std::string render_terminal(const case_result& result, terminal_style style,
                            const std::string& last_line) {
  if (result.run.is_profiled) return render_profile(result, style);
  const bool has_passed_or_skipped = result.judged.outcome <= verdict::pass;
  std::string text = fmt::format(
      "{}  {}  {}\n", label_of(result.judged.outcome, style), printable(result.run.name),
      printable(has_passed_or_skipped ? summary_of(result)
                                      : "(" + device_and_coverage_of(result.run) + ")"));
  for (const std::string& change : lines_of(size_changes_of(result), result.run.name))
    text += "  " + printable(change) + "\n";
  if (has_passed_or_skipped) {
    for (const auto& group : grouped_by_cause(result.judged.findings)) {
      text +=
          terminal_line("caught", fmt::format("{} in {}: {}", name_of(group[0]->raised),
                                              format_range(group[0]->range), group[0]->message));
    }
  } else {
    text += render_findings(findings_except_fits(result), style);
    const auto leads_with_measured = [](const auto& group) {
      return group[0]->measure == gauge::measured && group[0]->cause != context_cause() &&
             group[0]->cause != job_cause();
    };
    if (std::ranges::any_of(grouped_by_cause(result.judged.findings), leads_with_measured))
      text += render_breakdown(result.run.figures);
  }
  text += render_owner_changes(owner_changes_of(result), style);
  for (const std::string& reason : reasons_for_unknown(result))
    text += terminal_line("why", reason);
  for (const std::string& pool : describe_pools(result.run)) text += terminal_line("pool", pool);
  if (result.run.cut_short) text += render_left(result.run.figures);
  if (style.shows_sizes && result.run.explained) text += render_sizes(result.run, style);
  for (const std::string& remark : notes_of(result)) text += terminal_line("note", remark);
  return last_line.empty() ? text : text + "  " + last_line + "\n";
}

}  // namespace vramledger
