#include "common/data/measurement.hpp"

#include <algorithm>
#include <set>

namespace vramledger {

figures with_whole_peak(figures own, const figures& whole) {
  if (whole[number::peak] != own[number::peak]) own.peak_with_pools = whole[number::peak];
  return own;
}

const figures& figures_of(const gauge_figures& gauges, gauge measure) {
  static const figures unknown;
  const auto found = gauges.find(measure);
  return found == gauges.end() ? unknown : found->second;
}

bool is_within(std::string_view path, std::string_view ancestor) {
  return ancestor.empty() || path == ancestor ||
         (path.starts_with(ancestor) && path[ancestor.size()] == '/');
}

std::string with_numbers_starred(std::string_view path, std::string_view other) {
  static constexpr const char* digits = "0123456789";
  const auto take_number = [](std::string_view& text) {
    text.remove_prefix(std::min(text.size(), text.find_first_of(digits)));
    const std::string_view number = text.substr(0, text.find_first_not_of(digits));
    text.remove_prefix(number.size());
    return number;
  };
  std::string pattern;
  while (!path.empty()) {
    pattern += path.substr(0, path.find_first_of(digits));
    const std::string_view number = take_number(path);
    pattern += number == take_number(other) || number.empty() ? number : "*";
  }
  return pattern;
}

std::vector<std::string> ranges_only_in(const measurement& some, const measurement& others) {
  std::set<std::string_view> known;
  for (const range_figures& range : others.ranges) known.insert(range.path);
  std::vector<std::string> paths;
  for (const range_figures& range : some.ranges) {
    if (known.contains(range.path) || range.belongs_to_library ||
        (!paths.empty() && is_within(range.path, paths.back())))
      continue;
    paths.push_back(range.path);
  }
  return paths;
}

bool tracks_framework_pool(const measurement& figures) {
  return std::ranges::any_of(figures.pools, &pool_figures::belongs_to_framework);
}

double card_bytes_needed(const measurement& figures) {
  return std::max(figures.taken_exact.whole_peak().value_or(0),
                  figures.taken_measured.whole_peak().value_or(0) + figures.context.value_or(0));
}

std::vector<breakdown_part> breakdown_of(const measurement& figures) {
  const figure peak = figures[gauge::measured].whole_peak();
  if (!peak) return {};
  breakdown_part allocated{.name = "allocated", .bytes = *peak};
  breakdown_part rounding{.name = std::string(title_of(block_role::rounding))};
  breakdown_part idle{.name = std::string(title_of(block_role::idle_pool))};
  std::vector<breakdown_part> parts;
  for (const block_group& group : figures.blocks) {
    if (group.measure != gauge::measured || group.suppressed || group.at_peak == 0) continue;
    allocated.bytes -= group.at_peak;
    if (group.role == block_role::driver || group.role == block_role::imported) {
      parts.push_back({.name = group.name, .range = group.range, .bytes = group.at_peak});
    } else {
      (group.role == block_role::rounding ? rounding : idle).bytes += group.at_peak;
    }
  }
  parts.insert(parts.begin(), {allocated, rounding, idle});
  return parts;
}

void merge_stacks(std::vector<stack_figures>& stacks) {
  std::ranges::stable_sort(stacks, {}, &stack_figures::id);
  std::vector<stack_figures> merged;
  for (stack_figures& stack : stacks) {
    if (merged.empty() || merged.back().id != stack.id) {
      merged.push_back(std::move(stack));
      continue;
    }
    for (const auto bytes :
         {&stack_figures::peak, &stack_figures::large_blocks, &stack_figures::between_runs,
          &stack_figures::swing, &stack_figures::spread, &stack_figures::early,
          &stack_figures::carried, &stack_figures::thread_peak, &stack_figures::overlap})
      merged.back().*bytes += stack.*bytes;
    merged.back().varies = std::max(merged.back().varies, stack.varies);
  }
  stacks = std::move(merged);
}

std::vector<block_group> merged_by_name(std::vector<block_group> groups) {
  std::ranges::stable_sort(groups, {}, [](const block_group& group) {
    return std::tuple(identity_of(group), group.bytes.values, group.at_peak);
  });
  std::vector<block_group> merged;
  for (block_group& group : groups) {
    const bool is_a_line = group.site.has_line() && is_exact(group.measure);
    if (is_a_line || merged.empty() || identity_of(merged.back()) != identity_of(group)) {
      merged.push_back(std::move(group));
      continue;
    }
    block_group& sum = merged.back();
    for (const number which : all_numbers) {
      if (sum.bytes[which]) *sum.bytes[which] += group.bytes.or_zero(which);
    }
    sum.at_peak += group.at_peak;
    sum.blocks_left += group.blocks_left;
    sum.most_blocks += group.most_blocks;
    sum.blocks_made += group.blocks_made;
    sum.largest_block = std::max(sum.largest_block, group.largest_block);
    sum.trend = joined(sum.trend, group.trend);
    sum.stacks.insert(sum.stacks.end(), group.stacks.begin(), group.stacks.end());
    merge_stacks(sum.stacks);
  }
  return merged;
}

}  // namespace vramledger
