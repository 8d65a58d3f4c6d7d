#include "ledger/tensor_groups.hpp"

#include <algorithm>

namespace vramledger {

tensor_groups::tensor_groups(slice_state& state, table_storage& storage)
    : state_(state), storage_(storage) {}

[[gnu::noinline]] std::uint32_t tensor_groups::find_or_open(key wanted, device_id device) {
  if (const auto known = by_key_.find(wanted); known != by_key_.end()) return known->second;
  if (state_.groups.size() == 0) state_.groups.append(storage_, {});
  // Roles matter more than modules, so they get the last quarter of the table.
  if (wanted.module != 0 && state_.groups.room() < limits::tensor_groups / 4)
    return find_or_open({wanted.site, wanted.role}, device);
  if (state_.groups.room() == 0) return 0;
  has_unnamed_module_ |= wanted.module != 0 && !names_.contains(wanted.module);
  followers_.push_back(0);
  return by_key_[wanted] = state_.groups.append(
             storage_,
             {.site = wanted.site, .device = device, .role = wanted.role, .module = wanted.module});
}

// A block that was `born` before the latest peak also changes the group's share of that.
void tensor_groups::change(tensor_group& group, std::int64_t bytes, std::int64_t born) {
  device_slices& device = state_.devices[group.device];
  if (std::exchange(group.peaks_seen, device.peaks_set) != device.peaks_set)
    group.at_peak = group.level;
  group.level += bytes;
  if (born <= device.peak_time) group.at_peak += bytes;
  const auto role = static_cast<std::size_t>(group.role);
  device.role_levels[role] += bytes;
  device.role_peaks[role] = std::max(device.role_peaks[role], device.role_levels[role]);
}

[[gnu::noinline]] void tensor_groups::join(block& live, device_id device, tensor_role role,
                                           std::uint64_t module) {
  const key wanted{live.site, role, module};
  live.group = followers_[latest_];
  const tensor_group& guess = state_.groups[live.group];
  if (key{guess.site, guess.role, guess.module} != wanted)
    live.group = find_or_open(wanted, device);
  followers_[std::exchange(latest_, live.group)] = live.group;
  if (live.group == 0) return;
  ++state_.groups[live.group].blocks_made;
  change(state_.groups[live.group], live.bytes, live.born);
}

[[gnu::noinline]] void tensor_groups::leave(const block& gone) {
  change(state_.groups[gone.group], -gone.bytes, INT64_MAX);
}

void tensor_groups::forget(block& live) {
  change(state_.groups[std::exchange(live.group, 0)], -live.bytes, live.born);
}

void tensor_groups::name(const events::module_name& named) {
  const auto known = names_.find(named.module);
  if (known != names_.end() && known->second == stored_part_of(named.name)) return;
  if (state_.modules.room() == 0 || !state_.module_names.has_room_for(1)) return;
  const text_id name = state_.module_names.add(storage_, named.name);
  state_.modules.append(storage_, {named.module, name});
  names_[named.module] = state_.module_names[name];
}

}  // namespace vramledger
