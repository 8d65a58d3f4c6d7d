#include "predict/recording/allocation_order.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/error.hpp"
#include "predict/formulas/exact_formulas.hpp"
#include "predict/recording/array_names.hpp"

namespace vramledger {
namespace {

using site_list = std::vector<std::uint32_t>;

constexpr std::size_t most_blocks_compared = 64;

[[noreturn]] void refuse_order(const std::string& evidence) {
  throw value_error("the runs allocate in different orders: " + evidence,
                    "Give the program one order, as by a fixed seed or one thread, or record sizes "
                    "that share one");
}

std::string title_of_site(const array_site& site) {
  const std::string source = source_of(site.origin.where);
  return source.empty() ? family_of(site.name)
                        : fmt::format("{} ({})", family_of(site.name), source);
}

site_list sites_by_first_use(const run_set& all, const run_set::run& run) {
  site_list order;
  std::vector<bool> is_used(all.sites.size());
  for (const trace_event& change : run.trace.events) {
    if (!is_used[change.site]) order.push_back(change.site);
    is_used[change.site] = true;
  }
  return order;
}

site_list only_those_in(site_list sites, site_list others) {
  std::ranges::sort(others);
  std::erase_if(sites,
                [&](std::uint32_t site) { return !std::ranges::binary_search(others, site); });
  return sites;
}

// Two branches of a program may make the same arrays, so equal sets of names are compared as names.
void compare_first_uses(const run_set& all, const run_set::run& one, const run_set::run& other) {
  const auto name_at = [&](std::uint32_t site) { return family_of(all.sites[site].name); };
  site_list first = sites_by_first_use(all, one);
  site_list second = sites_by_first_use(all, other);
  if (first == second) return;
  const bool has_same_names = std::ranges::is_permutation(first, second, {}, name_at, name_at);
  if (!has_same_names) {
    first = only_those_in(first, second);
    second = only_those_in(second, first);
  }
  const auto [in_first, in_second] = std::ranges::mismatch(first, second, {}, name_at, name_at);
  if (in_first == first.end()) return;
  refuse_order(fmt::format("at {} the next array is {}, where at {} it is {}", describe(one.size),
                           title_of_site(all.sites[*in_first]), describe(other.size),
                           title_of_site(all.sites[*in_second])));
}

// `sizes` has, for each run, the sizes of one site's blocks.
bool each_block_has_a_formula(const run_set& all,
                              const std::vector<std::vector<std::int64_t>>& sizes) {
  for (std::size_t block = 0; block < sizes.front().size(); ++block) {
    std::vector<std::int64_t> values;
    values.reserve(sizes.size());
    for (const auto& of_run : sizes) values.push_back(of_run[block]);
    if (exact_formulas_for(all.series_of(values)).empty()) return false;
  }
  return true;
}

// If a line's blocks have formulas only after sorting, it makes them in a different order each run.
void refuse_shuffled_blocks(const run_set& all) {
  std::vector<std::vector<std::vector<std::int64_t>>> sizes(
      all.sites.size(), std::vector<std::vector<std::int64_t>>(all.runs.size()));
  for (std::size_t run = 0; run < all.runs.size(); ++run) {
    for (const trace_event& change : all.runs[run].trace.events) {
      std::vector<std::int64_t>& made = sizes[change.site][run];
      if (!change.is_free() && made.size() <= most_blocks_compared) made.push_back(change.bytes);
    }
  }
  for (std::size_t site = 0; site < sizes.size(); ++site) {
    const std::size_t count = sizes[site].front().size();
    const auto has_that_count = [&](const auto& of_run) { return of_run.size() == count; };
    if (count > most_blocks_compared || !std::ranges::all_of(sizes[site], has_that_count)) continue;
    auto sorted = sizes[site];
    for (auto& of_run : sorted) std::ranges::sort(of_run);
    if (sorted != sizes[site] && !each_block_has_a_formula(all, sizes[site]) &&
        each_block_has_a_formula(all, sorted))
      refuse_order(title_of_site(all.sites[site]) +
                   " makes its blocks in another order from run to run");
  }
}

}  // namespace

void require_one_order(const run_set& all) {
  for (const run_set::run& run : all.runs) compare_first_uses(all, run, all.runs.back());
  refuse_shuffled_blocks(all);
}

}  // namespace vramledger
