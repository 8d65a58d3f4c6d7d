#include "report/test_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/support/text.hpp"
#include "report/wording.hpp"

namespace vramledger {
namespace {

constexpr std::size_t lines_of_each_test = 3;

// The sizes in which cards are sold, in GB. A program gets at least nine tenths of as many GiB.
constexpr std::array card_sizes{4, 8, 12, 16, 24, 32, 40, 48, 80, 96, 141, 180, 288};
constexpr double usable_share_of_card = 0.9;

std::string smallest_card_for(double bytes) {
  const auto* found = std::ranges::find_if(
      card_sizes, [&](int size) { return bytes <= usable_share_of_card * size * gib; });
  return found != card_sizes.end() ? fmt::format("{} GB", *found) : "none";
}

// A pool that sizes itself by the card would take less of a smaller one.
double needed_by(const measured_run& run) {
  const measurement& figures = run.figures;
  const bool follows_card = std::ranges::any_of(figures.blocks, [&](const block_group& group) {
    return figures.is_tracked_pool(group) && is_sized_by_the_card(group, run.device.capacity);
  });
  if (!follows_card)
    return run.card ? std::max(run.card->at_once, card_bytes_needed(figures))
                    : card_bytes_needed(figures);
  return std::max(figures.taken_exact.or_zero(number::peak),
                  figures.taken_measured.or_zero(number::peak) + figures.context.value_or(0));
}

std::string line_for(const suspect& named, const std::string& amount) {
  const suspect_parts words = parts_of(named);
  return join_present(
      {words.name, words.line, amount, words.text.empty() ? words.place : words.text}, "   ");
}

// Python frees nothing in order at its exit, and libraries keep what they took at their first use.
bool is_left_by_the_test(const block_group& group, const measured_run& run) {
  return !run.runs_python && run.death.empty() && !group.suppressed &&
         group.role == block_role::array && group.site.caching_library.empty() &&
         group.site.pool.empty() && !is_a_leak(group.trend);
}

std::string list_of(const std::vector<test_row>& rows, std::vector<std::string> test_row::*lines,
                    std::string_view title) {
  std::string text;
  std::int64_t tests = 0;
  for (const test_row& row : rows) {
    const std::vector<std::string>& owners = row.*lines;
    if (owners.empty()) continue;
    ++tests;
    text += "  " + printable(row.name) + "\n";
    for (const std::string& line : first_of(owners, lines_of_each_test))
      text += "      " + printable(line) + "\n";
    if (owners.size() > lines_of_each_test)
      text += fmt::format("      and {} more\n", owners.size() - lines_of_each_test);
  }
  return tests == 0 ? "" : fmt::format("{} in {}:\n{}", title, count_of(tests, "test"), text);
}

}  // namespace

std::vector<std::string> lines_of_leaks(const std::vector<finding>& findings) {
  std::vector<std::string> lines;
  for (const auto& group : grouped_by_cause(findings)) {
    const finding& first = *group.front();
    if (first.raised != check::growth && first.raised != check::left) continue;
    for (const suspect& named : first.suspects) lines.push_back(line_for(named, named.detail));
    if (first.suspects.empty()) lines.push_back(first.message);
  }
  return lines;
}

test_row row_of_test(std::span<const case_result> entries) {
  test_row row{.name = entries.front().run.case_name};
  for (const auto& [run, judged] : entries) {
    row.peak = std::max(row.peak, run.figures.taken_exact.or_zero(number::peak));
    row.needed = std::max(row.needed, needed_by(run));
    std::ranges::move(lines_of_leaks(judged.findings), std::back_inserter(row.leaks));
    for (const block_group* group : groups_left(run.figures)) {
      if (!is_left_by_the_test(*group, run)) continue;
      row.leftovers.push_back(
          line_for(as_suspect(*group), count_of(group->blocks_left, "block") + ", " +
                                           format_bytes(group->bytes.or_zero(number::left))));
    }
  }
  // The ranks of a job all have the same lines.
  for (std::vector<std::string>* lines : {&row.leaks, &row.leftovers}) {
    std::set<std::string> seen;
    std::erase_if(*lines, [&](const std::string& line) { return !seen.insert(line).second; });
  }
  return row;
}

std::string render_test_table(std::vector<test_row> rows) {
  if (rows.empty()) return "";
  std::ranges::sort(rows, {}, [](const test_row& row) {
    return std::pair(-row.peak, std::string_view(row.name));
  });
  constexpr std::string_view columns = "{:>12}  {:>12}  {:>6}  {}\n";
  std::string text = fmt::format(columns, "peak", "needs", "fits", "test");
  for (const test_row& row : rows) {
    text += fmt::format(columns, format_bytes(row.peak), format_bytes(row.needed),
                        smallest_card_for(row.needed), printable(row.name));
  }
  return text + list_of(rows, &test_row::leaks, "leaks") +
         list_of(rows, &test_row::leftovers, "blocks that are never freed,");
}

}  // namespace vramledger
