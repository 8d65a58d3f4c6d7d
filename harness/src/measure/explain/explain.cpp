#include "measure/explain/explain.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "common/support/text.hpp"
#include "measure/explain/holdings.hpp"
#include "measure/explain/moments.hpp"
#include "measure/explain/savings.hpp"

namespace vramledger {
namespace {

// docs/profile.md states these.
constexpr std::size_t most_listed_owners = 50;
constexpr std::size_t most_listed_stacks = 1000;
constexpr std::size_t owners_charted_for_the_peak = 6;
constexpr std::size_t most_charted_owners = 8;
// A line that holds this share of the peak through a library is split into the library's lines.
constexpr double least_share_to_enter = 0.25;

auto line_in(const call_site& site) {
  return std::tuple(site.own.file, site.own.line, site.own.module);
}

struct owner_of_holdings {
  peak_owner shown;
  std::vector<const holding*> holdings;
};

// The user's lines that stand for a whole program, such as `trainer.train()`.
auto lines_to_enter(const std::vector<holding>& holdings, double peak) {
  std::map<decltype(line_in({})), double> bytes;
  for (const holding& each : holdings) bytes[line_in(each.site->names.site)] += each.bytes;
  std::erase_if(bytes, [&](const auto& line) { return line.second < least_share_to_enter * peak; });
  return bytes;
}

// The largest at the peak comes first.
std::vector<owner_of_holdings> owners_of(const explained_ledger& source,
                                         const std::vector<holding>& holdings, double peak) {
  const auto entered = lines_to_enter(holdings, peak);
  std::vector<owner_of_holdings> owners;
  std::map<std::tuple<tensor_role, std::string, decltype(line_in({}))>, std::size_t> indices;
  for (const holding& each : holdings) {
    const block_group& names = each.site->names;
    std::optional<call_site> inside;
    if (source.namer != nullptr && entered.contains(line_in(names.site)))
      inside = source.namer->line_in_library(each.site->counted->stack, names.site);
    const call_site& site = inside ? *inside : names.site;
    const std::string& name = inside ? site.own.function : names.name;
    const auto [known, is_new] =
        indices.try_emplace({each.role, name, line_in(site)}, owners.size());
    if (is_new) owners.push_back({{each.role, name, names.range, names.place, site}});
    owner_of_holdings& owner = owners[known->second];
    owner.holdings.push_back(&each);
    if (each.bytes <= 0) continue;
    if (owner.shown.bytes == 0) owner.shown = {each.role, name, names.range, names.place, site};
    if (owner.shown.site.caller.line != site.caller.line) owner.shown.site.caller = {};
    while (!is_within(names.range, owner.shown.range))
      owner.shown.range.resize(parent_of(owner.shown.range).size());
    owner.shown.bytes += each.bytes;
  }
  std::ranges::stable_sort(owners, std::greater{},
                           [](const owner_of_holdings& each) { return each.shown.bytes; });
  return owners;
}

// The chart has the largest owners at the peak, and then those that hold most at other times.
void add_owners(explanation& result, std::vector<owner_of_holdings> owners, const run_sites& sites,
                const std::vector<std::uint32_t>& slices) {
  std::multimap<double, std::size_t, std::greater<>> by_claim;
  for (std::size_t index = 0; index < owners.size(); ++index) {
    std::vector<double>& levels = owners[index].shown.levels;
    for (const std::uint32_t slice : slices) {
      double level = 0;
      for (const holding* each : owners[index].holdings)
        level += each->share * sites.level_of(*each->site, slice);
      levels.push_back(std::round(level));
    }
    const double most = levels.empty() ? 0 : std::ranges::max(levels);
    const bool leads = index < owners_charted_for_the_peak && owners[index].shown.bytes > 0;
    if (most > 0) by_claim.emplace(leads ? result.peak + most : most, index);
  }
  std::set<std::size_t> charted;
  for (const auto& [claim, index] : by_claim) {
    if (charted.size() < most_charted_owners) charted.insert(index);
  }
  for (std::size_t index = 0; index < owners.size(); ++index) {
    peak_owner& owner = owners[index].shown;
    if (!charted.contains(index)) owner.levels.clear();
    if (charted.contains(index) || (owner.bytes > 0 && index < most_listed_owners)) {
      result.owners.push_back(std::move(owner));
    } else if (owner.bytes > 0) {
      ++result.more_owners;
    }
  }
}

// Outermost first. A script has its ranges in place of a call stack.
std::vector<stack_line> frames_to(const explained_ledger& source, const run_site& site) {
  std::vector<stack_line> frames;
  if (source.namer != nullptr && !site.names.site.stack.empty())
    frames = source.namer->path_to(site.counted->stack, site.names.site);
  if (frames.empty() && !site.names.range.empty()) {
    for (const std::string& range : split(site.names.range, '/')) frames.push_back({range});
  }
  if (site.names.name != site.names.site.own.function) frames.push_back({site.names.name});
  return frames;
}

void add_stacks(explanation& result, const explained_ledger& source,
                const std::vector<holding>& holdings) {
  const auto left_of = [](const holding& each) {
    const account& site = *each.site->counted;
    return std::round(each.share *
                      (static_cast<double>(site.level) + static_cast<double>(site.reclaimed)));
  };
  std::vector<const holding*> sorted;
  for (const holding& each : holdings) {
    if (each.bytes > 0 || left_of(each) > 0) sorted.push_back(&each);
  }
  std::ranges::stable_sort(sorted, std::greater{}, [&](const holding* each) {
    return std::max(each->bytes, left_of(*each));
  });

  std::map<std::tuple<std::string, std::string, int, std::string>, std::int64_t> frame_indices;
  std::map<std::tuple<std::vector<std::int64_t>, std::string, tensor_role>, std::size_t> indices;
  for (const holding* each : sorted) {
    const block_group& names = each->site->names;
    const bool has_room = result.stacks.size() < most_listed_stacks;
    peak_stack stack{.line = has_room ? line_key(names.name, names.site) : "", .role = each->role};
    for (stack_line& frame :
         has_room ? frames_to(source, *each->site) : std::vector{stack_line{"(smaller owners)"}}) {
      const auto [known, is_new] = frame_indices.try_emplace(
          {frame.function, frame.file, frame.line, frame.module}, std::ssize(result.frames));
      if (is_new) result.frames.push_back(std::move(frame));
      stack.frames.push_back(known->second);
    }
    const auto [known, is_new] =
        indices.try_emplace({stack.frames, stack.line, stack.role}, result.stacks.size());
    if (is_new) result.stacks.push_back(std::move(stack));
    result.stacks[known->second].bytes += each->bytes;
    result.stacks[known->second].left += left_of(*each);
  }
}

// Each layer is a module of its own, and one operation makes only a few blocks.
bool repeats_only_layers(const explained_ledger& source) {
  std::int64_t most_made = 0;
  for (const tensor_group& group : source.state.sliced.groups.rows()) {
    if (group.device == source.device && group.module != 0 && group.role == tensor_role::none)
      most_made = std::max(most_made, group.blocks_made);
  }
  return most_made > 0 && most_made < often;
}

}  // namespace

std::optional<explanation> explain_run(explained_ledger source, const measured_run& run) {
  if (source.device >= source.state.sliced.devices.size()) return std::nullopt;
  const bool has_only_layers = repeats_only_layers(source);
  if (has_only_layers) source.step_row = clock_state::all_calls;
  const run_sites sites(source, run.blind_pools);
  explanation result{.peak = static_cast<double>(sites.slice(sites.peak_slice()).high),
                     .moment = moment_of_peak(source, sites),
                     .repeats_only_layers = has_only_layers};
  const std::vector<holding> holdings = split_by_role(source, sites, result);
  const std::vector<std::uint32_t> slices = add_columns(source, sites, result);
  add_owners(result, owners_of(source, holdings, result.peak), sites, slices);
  add_stacks(result, source, holdings);
  add_besides(result, run);
  add_savings(result, source, sites, run);
  return result;
}

}  // namespace vramledger
