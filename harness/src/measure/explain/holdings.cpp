#include "measure/explain/holdings.hpp"

#include <algorithm>
#include <functional>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

constexpr std::size_t most_listed_modules = 1000;

using bytes_by_role = std::map<tensor_role, double>;

bool is_read_from_tensors(tensor_role role) {
  return role >= tensor_role::parameters && role <= tensor_role::optimizer;
}

double level_at_peak(const tensor_group& group, const device_slices& device) {
  const bool is_as_at_peak = device.level > device.peak || group.peaks_seen != device.peaks_set;
  return static_cast<double>(is_as_at_peak ? group.level : group.at_peak);
}

// In calls. Both are 0 for a site with no timeline.
std::pair<std::int64_t, std::int64_t> first_and_last_use(const run_site& site,
                                                         const ledger_state& state) {
  const turn_timeline& turns = state.timelines[site.counted->timeline];
  return {turns.first_time, turns.used > 0 ? turns.stretches[turns.used - 1].time : 0};
}

// The role of a site's blocks that no look has found. Code outside the model makes inputs and
// losses too, so only what is made before the model first runs is something else.
tensor_role role_by_default(const run_site& site, bool is_used_with_model) {
  if (site.counted->role == block_role::cache || !site.names.site.caching_library.empty())
    return tensor_role::workspaces;
  if (site.usual_role != tensor_role::none) return site.usual_role;
  return is_used_with_model ? tensor_role::activations : tensor_role::other;
}

void add_roles(explanation& result, const std::vector<holding>& holdings,
               const device_slices& device) {
  bytes_by_role totals;
  for (const holding& each : holdings) totals[each.role] += each.bytes;
  for (std::size_t index = 1; index < tensor_role_count; ++index) {
    const auto role = static_cast<tensor_role>(index);
    const double most = std::max(totals[role], static_cast<double>(device.role_peaks[index]));
    if (totals[role] > 0 || (most > 0 && is_read_from_tensors(role)))
      result.roles.push_back({role, totals[role], is_read_from_tensors(role) ? most : 0});
  }
  std::ranges::stable_sort(result.roles, std::greater{}, &role_figures::bytes);
}

void add_modules(explanation& result, const std::map<std::uint64_t, bytes_by_role>& by_address,
                 const slice_state& sliced) {
  std::map<std::uint64_t, text_id> names;
  for (const named_module& each : sliced.modules.rows()) names[each.address] = each.name;
  std::map<std::string, bytes_by_role> by_name;
  for (const auto& [address, roles] : by_address) {
    const auto name = names.find(address);
    if (name == names.end()) continue;
    for (const auto& [role, bytes] : roles)
      by_name[stored_form_of(sliced.module_names[name->second])][role] += bytes;
  }
  for (auto& [name, roles] : by_name) result.modules.push_back({name, std::move(roles)});
  std::ranges::stable_sort(result.modules, std::greater{}, &module_figures::bytes);
  result.modules.resize(std::min(result.modules.size(), most_listed_modules));
}

}  // namespace

std::vector<holding> split_by_role(const explained_ledger& source, const run_sites& sites,
                                   explanation& result) {
  const slice_state& sliced = source.state.sliced;
  std::map<const run_site*, std::vector<const tensor_group*>> groups;
  bool has_model = std::ranges::any_of(
      sites.all(), [](const run_site& site) { return site.usual_role != tensor_role::none; });
  for (const tensor_group& group : sliced.groups.rows()) {
    const run_site* site = sites.find(group.site);
    if (site != nullptr) groups[site].push_back(&group);
    has_model |= site != nullptr && is_read_from_tensors(group.role);
  }

  std::vector<holding> holdings;
  std::map<std::uint64_t, bytes_by_role> by_module;
  const auto first_in_a_pass =
      std::ranges::find_if(sites.all(), [](const run_site& site) { return !site.pass.empty(); });
  const std::int64_t model_starts = first_in_a_pass != sites.all().end()
                                        ? first_and_last_use(*first_in_a_pass, source.state).first
                                        : INT64_MAX;
  for (const run_site& site : sites.all()) {
    const bool is_used_with_model = first_and_last_use(site, source.state).second >= model_starts ||
                                    site.counted->blocks_made > site.counted->most_blocks;
    const tensor_role usual =
        has_model ? role_by_default(site, is_used_with_model) : tensor_role::none;
    const double whole = sites.at_peak(site);
    bytes_by_role roles{{usual, whole}};
    for (const tensor_group* group :
         has_model ? groups[&site] : std::vector<const tensor_group*>()) {
      const tensor_role role = group->role != tensor_role::none ? group->role : usual;
      const double bytes =
          std::clamp(level_at_peak(*group, source.slices()), 0.0, std::max(0.0, roles[usual]));
      if (bytes == 0) continue;
      roles[usual] -= bytes;
      roles[role] += bytes;
      if (group->module != 0 && role != tensor_role::workspaces)
        by_module[group->module][role] += bytes;
    }
    for (const auto& [role, bytes] : roles) {
      if (bytes > 0 || whole <= 0)
        holdings.push_back({&site, role, bytes, whole > 0 ? bytes / whole : 1});
    }
  }
  if (has_model) add_roles(result, holdings, source.slices());
  add_modules(result, by_module, sliced);
  return holdings;
}

double scratch_at_peak(const explained_ledger& source, account_id site) {
  double bytes = 0;
  for (const tensor_group& group : source.state.sliced.groups.rows()) {
    if (group.site == site && group.role == tensor_role::workspaces)
      bytes += level_at_peak(group, source.slices());
  }
  return bytes;
}

}  // namespace vramledger
