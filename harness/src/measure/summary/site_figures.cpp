#include "measure/summary/site_figures.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace vramledger {
namespace {

bool leaks_by_itself(const site_figures& site) {
  return is_a_leak(site.group.trend);
}

block_usage usage_of(const site_figures& site) {
  using enum block_usage::lifetime;
  const block_group& group = site.group;
  const bool has_steps = group.bytes[number::growth].has_value();
  if (leaks_by_itself(site) ||
      (has_steps ? group.bytes[number::growth] > 0 : group.blocks_left > 1))
    return {group.block_bytes, grows};
  const bool is_kept = has_steps ? group.bytes[number::steady] > 0 : group.blocks_made == 1;
  return {group.block_bytes, is_kept ? stays : temporary};
}

// A caching library's blocks stay separate by size, which is how a scope recognises them.
auto line_of(const block_group& group) {
  const call_site& site = group.site;
  return std::tuple(group.range, group.measure, group.role, group.suppressed, group.name,
                    site.own.file, site.own.line, site.text, site.own.function, site.via, site.pool,
                    site.caching_library, site.caching_library.empty() ? 0 : group.block_bytes);
}

}  // namespace

void site_figures::absorb(const site_figures& other, const account_reader& reader) {
  vramledger::absorb(accounts, other.accounts, reader.clock());
  block_group sum = reader.group_of(accounts.sum, group.range);
  const bool callers_differ = group.place != other.group.place && !group.site.own.function.empty();
  if (callers_differ) group.site.caller = {};
  sum.place = callers_differ ? place_of(group.site) : group.place;
  sum.name = std::move(group.name);
  sum.statement = std::move(group.statement);
  sum.site = std::move(group.site);
  sum.largest_block = std::max(group.largest_block, other.group.largest_block);
  sum.stacks = std::move(group.stacks);
  sum.stacks.insert(sum.stacks.end(), other.group.stacks.begin(), other.group.stacks.end());
  group = std::move(sum);
}

void name_sites(std::vector<site_figures>& sites, stack_namer& namer, const pile_finder& piles) {
  std::vector<stack_namer::stack_use> uses;
  for (site_figures& site : sites) {
    const account& sum = site.accounts.sum;
    // This is the trend of one stack. `add_trends` later replaces it with the whole line's.
    if (!site.accounts.timelines.empty())
      site.group.trend = piles.trend_of(series_of(site.accounts.timelines));
    if (is_exact(sum.measure) && sum.role != block_role::pool)
      uses.push_back({.stack = sum.stack, .measure = sum.measure, .usage = usage_of(site)});
  }
  namer.learn(uses);
  for (site_figures& site : sites) {
    const account& sum = site.accounts.sum;
    if (!is_exact(sum.measure) && sum.stack == no_stack) continue;
    if (sum.role == block_role::pool) continue;
    namer.name_group(sum.stack, site.group);
    // A pool is not blind if it reports its blocks, or takes each from the stream-ordered pool.
    const bool is_from_mem_pool = sum.measure == gauge::allocated && !sum.took_granules();
    if (sum.measure == gauge::pooled || is_from_mem_pool) site.group.site.pool.clear();
  }
  // Pools' chunks are named last, since their stacks are no evidence of which functions are
  // wrappers.
  for (site_figures& site : sites) {
    if (site.group.role != block_role::pool) continue;
    site.group.site = namer.site_of(site.accounts.sum.stack, gauge::pooled);
    site.group.statement = site.group.site.text;
    if (!site.group.site.own.function.empty()) site.group.place = place_of(site.group.site);
  }
}

void join_stacks_of_each_line(std::vector<site_figures>& sites, const account_reader& reader) {
  const auto weight_of = [](const site_figures& site) {
    return std::tuple(leaks_by_itself(site), site.group.bytes.or_zero(number::steady),
                      site.accounts.sum.peak);
  };
  std::ranges::stable_sort(sites, std::greater{}, weight_of);
  std::vector<site_figures> lines;
  std::map<decltype(line_of({})), std::size_t> indices;
  for (site_figures& site : sites) {
    const auto [known, is_new] = indices.try_emplace(line_of(site.group), lines.size());
    if (is_new) {
      lines.push_back(std::move(site));
    } else {
      lines[known->second].absorb(site, reader);
      ++lines[known->second].stacks;
    }
  }
  sites = std::move(lines);
}

}  // namespace vramledger
