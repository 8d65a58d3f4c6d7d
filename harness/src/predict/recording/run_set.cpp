#include "predict/recording/run_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/support/text.hpp"
#include "predict/recording/array_names.hpp"
#include "predict/recording/size_plan.hpp"

namespace vramledger {
namespace {

// A site is identified by its addresses first, since the line that it is attributed to can depend
// on a run's sizes.
class site_registry {
 public:
  explicit site_registry(std::vector<array_site>& sites) : sites_(sites) {}

  std::uint32_t number_of(const trace_site& site) {
    if (const auto known = by_address_.find(site.identity); known != by_address_.end())
      return known->second;
    const auto [entry, is_new] = by_line_.try_emplace(site.line_identity, sites_.size());
    if (is_new) sites_.push_back({array_name_of(site), site});
    return by_address_[site.identity] = entry->second;
  }

 private:
  std::vector<array_site>& sites_;
  std::map<std::uint64_t, std::uint32_t> by_address_;
  std::map<std::uint64_t, std::uint32_t> by_line_;
};

// For each site, the earlier sites of the same name that were live at the same time. Also sets
// `piles_up`.
std::vector<std::set<std::uint32_t>> find_overlaps(run_set& all) {
  std::vector<std::set<std::uint32_t>> overlaps(all.sites.size());
  for (const run_set::run& run : all.runs) {
    std::vector<std::int64_t> blocks(all.sites.size());
    std::map<std::string_view, std::set<std::uint32_t>> live_by_name;
    for (const trace_event& change : run.trace.events) {
      std::set<std::uint32_t>& same_name = live_by_name[all.sites[change.site].name];
      if (change.is_free()) {
        if (--blocks[change.site] == 0) same_name.erase(change.site);
      } else if (++blocks[change.site] > 1) {
        all.sites[change.site].piles_up = true;
      } else {
        for (const std::uint32_t other : same_name)
          overlaps[std::max(other, change.site)].insert(std::min(other, change.site));
        same_name.insert(change.site);
      }
    }
  }
  return overlaps;
}

void number_equal_names(run_set& all) {
  const std::vector<std::set<std::uint32_t>> earlier_overlaps = find_overlaps(all);
  std::vector<int> numbers(all.sites.size(), 1);
  for (std::size_t site = 0; site < all.sites.size(); ++site) {
    std::set<int> taken;
    for (const std::uint32_t other : earlier_overlaps[site]) taken.insert(numbers[other]);
    while (taken.contains(numbers[site])) ++numbers[site];
    if (numbers[site] > 1) all.sites[site].name += fmt::format("#{}", numbers[site]);
  }
}

}  // namespace

bool run_set::has_pooled_blocks() const {
  return std::ranges::any_of(
      sites, [](const array_site& each) { return each.origin.kind == memory_kind::pooled; });
}

series run_set::series_of(const std::vector<std::int64_t>& values) const {
  series made{params};
  for (std::size_t index = 0; index < runs.size(); ++index)
    made.samples.push_back({runs[index].at, values[index]});
  return made;
}

run_set unite_runs(const std::vector<sized_run>& runs) {
  run_set all;
  for (const auto& [name, value] : runs.back().size) all.params.push_back(name);
  site_registry registry(all.sites);
  for (const trace_site& site : runs.back().measured.trace->sites) registry.number_of(site);
  const bool all_have_steps = std::ranges::all_of(
      runs, [](const sized_run& each) { return each.measured.trace->steps > 0; });
  for (const auto& [size, measured] : runs) {
    run_set::run& run = all.runs.emplace_back(run_set::run{
        .size = size, .at = point_of(size), .trace = *measured.trace, .measured = &measured});
    std::vector<std::uint32_t> numbers;
    numbers.reserve(run.trace.sites.size());
    for (const trace_site& site : run.trace.sites) numbers.push_back(registry.number_of(site));
    for (trace_event& change : run.trace.events) change.site = numbers[change.site];
    run.trace.sites.clear();
    if (!all_have_steps) run.trace.steps = 0;
  }
  number_equal_names(all);
  return all;
}

std::string describe(const param_values& size) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : size) parts.push_back(fmt::format("{} = {}", name, value));
  return join(parts, ", ");
}

}  // namespace vramledger
