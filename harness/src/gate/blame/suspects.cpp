#include "gate/blame/suspects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

// Lines that no text tells apart are matched by size. If the baseline has lines of 4 and 8 MiB, and
// the run of 4 and 12 MiB, only the last may have changed.
std::vector<const block_group*> lines_that_may_have_changed(const owner& changed, number which) {
  if (changed.lines.size() == 1) return changed.lines;
  std::map<double, int> surplus;
  for (const block_group* line : changed.lines) ++surplus[line->bytes.or_zero(which)];
  for (const block_group* line : changed.stored_lines) --surplus[line->bytes.or_zero(which)];
  std::vector<const block_group*> lines = changed.lines;
  std::erase_if(lines, [&](const block_group* line) {
    return line->bytes.or_zero(which) == 0 || surplus[line->bytes.or_zero(which)] <= 0;
  });
  return lines.empty() ? changed.lines : lines;
}

// One line has several groups if it reaches the allocator through several libraries.
bool are_one_line(const std::vector<const block_group*>& groups) {
  const auto position_of = [](const block_group* group) {
    return std::tie(group->site.own.file, group->site.own.line, group->site.text);
  };
  return groups.size() <= 1 || std::ranges::all_of(groups, [&](const block_group* each) {
           return each->site.has_line() && position_of(each) == position_of(groups.front());
         });
}

bool is_sure_of_line(const owner& changed, number which) {
  const double stored = changed.stored_level(which);
  const std::vector<const block_group*> lines = lines_that_may_have_changed(changed, which);
  const auto holding_the_rise = std::ranges::count_if(lines, [&](const block_group* line) {
    return line->bytes.or_zero(which) == changed.change_in(which);
  });
  // An overhead goes to whichever line has most of it, and a labelled array is known by its name.
  const block_group& group = changed.shown();
  return stored == 0 || are_one_line(lines) || holding_the_rise == 1 || is_overhead(group.role) ||
         group.name != group.site.own.function;
}

// A line is shown with its largest call stack, unless another stack is the one that rose.
const call_site& site_behind(const owner& changed, const block_group& line, number which) {
  if (line.stacks.size() < 2 || changed.stored.stacks.empty() || which == number::growth)
    return line.site;
  std::map<std::string_view, double> stored;
  for (const stack_figures& stack : changed.stored.stacks)
    stored[stack.id] += stack.peak + stack.spread;
  const auto rise_of = [&](const stack_figures& stack) { return stack.peak - stored[stack.id]; };
  const stack_figures& risen = *std::ranges::max_element(line.stacks, {}, rise_of);
  return risen.site && rise_of(risen) > 0 ? *risen.site : line.site;
}

}  // namespace

const block_group& line_behind(const owner& changed, number which) {
  if (changed.lines.empty()) return changed.shown();
  const double rise = changed.change_in(which);
  return *std::ranges::max(
      lines_that_may_have_changed(changed, which), {}, [&](const block_group* line) {
        return std::pair(line->bytes.or_zero(which) == rise, line->bytes.or_zero(which));
      });
}

std::string holdings_of(const block_group& group, number which) {
  // Blocks that pile up may still be freed at the end, as a cache's are.
  const double left = group.bytes.or_zero(number::left);
  const bool was_freed = left == 0 || left < group.bytes.or_zero(number::steady);
  if (which == number::growth && was_freed) which = number::peak;
  const bool at_end = which == number::growth || which == number::left;
  const double held = group.bytes.or_zero(at_end ? number::left : which);
  // A range's rounding can be negative, if it fills the gaps that other ranges left.
  if (held <= 0) return "";
  std::string level = format_level(group.measure, held);
  const std::int64_t blocks = at_end ? group.blocks_left : group.most_blocks;
  if (!counts_bytes(group.measure)) return level + " live";
  if (is_overhead(group.role) && !group.site.stack.empty()) return level + " of rounding";
  if (blocks == 0 || (!at_end && which != number::peak)) return level;
  return fmt::format("{} {}, {}", count_of(blocks, "block"), at_end ? "live" : "at most", level);
}

suspect suspect_for(const owner& changed, number which) {
  const block_group& line = line_behind(changed, which);
  if (is_sure_of_line(changed, which)) {
    suspect named = suspect_at(line, holdings_of(line, which));
    named.site = site_behind(changed, line, which);
    named.site.kept_by = line.site.kept_by;
    return named;
  }
  return {.range = line.range,
          .name = changed.stored_lines[0]->name,
          .detail = fmt::format("one of {} lines that the baseline does not tell apart",
                                lines_that_may_have_changed(changed, which).size())};
}

std::string pool_title(const owner& memory) {
  const block_group& group = memory.shown();
  if (group.role == block_role::cache) return "the cache of pinned blocks";
  if (group.role == block_role::idle_pool) return "the driver's pool";
  return group.name == group_name_of_pool("") ? group.name : group.name + "'s pool";
}

blamed_range blame_for_pool(const owner& memory, const measurement& now,
                            const measurement* stored) {
  std::map<std::string_view, double> rises;
  for (const block_group* line : memory.lines)
    rises[line->statement] += line->bytes.or_zero(number::peak);
  for (const block_group* line : memory.stored_lines)
    rises[line->statement] -= line->bytes.or_zero(number::peak);
  const auto rise_of = [&](const block_group* line) {
    return std::pair(rises[line->statement], line->bytes[number::peak]);
  };
  std::vector<const block_group*> lines = memory.lines;
  std::ranges::stable_sort(lines, std::greater{}, rise_of);
  blamed_range found{.range = memory.shown().range, .cause = cause_of(memory.shown())};
  for (auto next = lines.begin(); next != lines.end() && found.suspects.size() < most_suspects;) {
    const block_group* line = *next;
    if (rise_of(line).first < rise_of(lines[0]).first / 4) break;
    double took = 0;
    for (; next != lines.end() && (*next == line || are_one_line({line, *next})); ++next)
      took += (*next)->bytes.or_zero(number::peak);
    found.suspects.push_back(suspect_at(*line, "took " + format_bytes(took)));
    if (line->site.has_line()) found.suspects.back().name.clear();
  }
  const double stored_delayed = stored != nullptr && stored->delayed ? stored->delayed->chunks : 0;
  if (now.delayed && now.delayed->chunks >= stored_delayed + several_blocks &&
      memory.shown().role == block_role::pool) {
    found.suspects.insert(
        found.suspects.begin(),
        {.detail = fmt::format("holds freed blocks back, and the pool grew after it {:.0f} times",
                               now.delayed->chunks),
         .site = now.delayed->site});
  }
  return found;
}

}  // namespace vramledger
