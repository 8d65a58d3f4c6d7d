#include "ledger/file/reader.hpp"

#include <fcntl.h>

#include <algorithm>

#include "shared_layout.hpp"

namespace vramledger {
namespace {

bool read_at(const descriptor& file, std::span<std::byte> into, std::size_t offset) {
  return pread(file.get(), into.data(), into.size(), static_cast<off_t>(offset)) ==
         std::ssize(into);
}

std::optional<ledger_file_head> read_head(const descriptor& file) {
  ledger_file_head head{};
  const bool is_valid_head =
      file && read_at(file, std::as_writable_bytes(std::span(&head, 1)), 0) &&
      head.signature == shared_layout_signature && head.chunks.has_valid_size();
  return is_valid_head ? std::optional(head) : std::nullopt;
}

descriptor open_to_read(const std::filesystem::path& file) {
  return descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
}

bool has_valid_clock(const clock_state& clock) {
  const auto is_count = [](std::int64_t value) { return value >= 0 && value <= limits::bytes; };
  const auto is_valid_kernel = [&](const kernel_row& kernel) {
    return is_count(kernel.launches) && is_count(kernel.gaps_with_new_stack) &&
           kernel.symbol_row < clock.kernels.size() && kernel.follows < clock.kernels.size() &&
           std::ranges::all_of(kernel.launches_by, is_count);
  };
  return is_count(clock.planned_steps) && clock.given_warmup >= -1 &&
         clock.given_warmup <= limits::bytes && is_count(clock.load_began) &&
         clock.current < most_buckets && clock.kernels.has_valid_size() &&
         clock.kernels.size() >= clock_state::first_kernel &&
         std::ranges::all_of(clock.kernels.rows(), is_valid_kernel);
}

bool has_valid_ledger(const process_tables& tables) {
  const ledger_state& state = tables.ledger;
  const auto exists = [&](account_id id) { return id < state.accounts.size(); };
  const auto is_valid_device = [&](const device_state& device) {
    return std::ranges::all_of(device.totals, exists) && exists(device.taken_exact) &&
           exists(device.taken_measured) && exists(device.net_taken_exact) &&
           exists(device.net_taken_measured);
  };
  const auto is_valid_account = [&](const account& each) {
    return each.range < tables.ranges.nodes.size() && each.stack < tables.stacks.stacks.size() &&
           (each.timeline == 0 || each.timeline < state.timelines.size()) &&
           index_of(each.measure) < gauge_count &&
           static_cast<std::size_t>(each.role) < names_of(block_role{}).size();
  };
  const auto is_valid_timeline = [](const turn_timeline& each) {
    return each.used <= turn_timeline::most_stretches;
  };
  return has_valid_clock(state.clock) && state.timelines.has_valid_size() &&
         std::ranges::all_of(state.timelines.rows(), is_valid_timeline) &&
         state.terms.has_valid_size() && state.pools.has_valid_size() &&
         (state.refused.happened == 0 || state.refused.stack < tables.stacks.stacks.size()) &&
         state.devices.has_valid_size() && state.accounts.has_valid_size() &&
         std::ranges::all_of(state.devices.rows(), is_valid_device) &&
         std::ranges::all_of(state.accounts.rows(), is_valid_account);
}

bool has_valid_slices(const ledger_state& state) {
  const slice_state& sliced = state.sliced;
  const auto exists = [&](account_id id) { return id < state.accounts.size(); };
  const auto is_valid_moment = [&](const allocation_moment& moment) {
    const auto is_count = [](std::int64_t count) { return count >= 0 && count <= limits::bytes; };
    return exists(moment.site) && is_count(moment.steps_begun) && is_count(moment.steps_ended) &&
           is_count(moment.framework_steps);
  };
  const auto is_valid_device = [&](const device_slices& device) {
    return device.current < most_slices && device.doublings < 56 &&
           is_valid_moment(device.latest) &&
           std::ranges::all_of(device.slices, is_valid_moment, &time_slice::reached) &&
           device.regrowths.has_valid_size() &&
           std::ranges::all_of(device.regrowths.rows(), exists, &regrowth::site) &&
           std::ranges::all_of(device.regrowths.rows(), exists, &regrowth::old_site);
  };
  const auto is_valid_group = [](const tensor_group& group) {
    return static_cast<std::size_t>(group.role) < tensor_role_count;
  };
  return sliced.devices.has_valid_size() && sliced.keepers.has_valid_size() &&
         sliced.sites.has_valid_size() && sliced.groups.has_valid_size() &&
         sliced.modules.has_valid_size() &&
         std::ranges::all_of(sliced.devices.rows(), is_valid_device) &&
         std::ranges::all_of(sliced.keepers.rows(), exists, &site_keeper::site) &&
         std::ranges::all_of(sliced.sites.rows(), exists, &site_levels::site) &&
         std::ranges::all_of(sliced.groups.rows(), is_valid_group);
}

bool has_valid_trace(const process_tables& tables) {
  const auto is_valid_row = [&](const trace_row& row) {
    return row.range < tables.ranges.nodes.size() && row.stack < tables.stacks.stacks.size() &&
           row.memory <= memory_kind::pooled && row.amount >= 0 && row.amount <= limits::bytes;
  };
  return tables.trace.rows.has_valid_size() &&
         std::ranges::all_of(tables.trace.rows.rows(), is_valid_row);
}

}  // namespace

bool is_valid(const process_tables& tables) {
  return tables.head.facts.is_valid() && tables.ranges.is_valid() && tables.stacks.is_valid() &&
         has_valid_ledger(tables) && has_valid_slices(tables.ledger) && has_valid_trace(tables);
}

mapped<process_tables> read_ledger_file(const std::filesystem::path& file) {
  const descriptor input = open_to_read(file);
  const std::optional<ledger_file_head> head = read_head(input);
  if (!head) return nullptr;
  mapped<process_tables> copy = map_object<process_tables>();
  std::size_t offset = 0;
  for (const std::uint16_t chunk : head->chunks.rows()) {
    if (!read_at(input, chunk_of(*copy, chunk), offset)) return nullptr;
    offset += file_chunk_bytes;
  }
  return is_valid(*copy) ? std::move(copy) : nullptr;
}

std::vector<std::filesystem::path> ledger_files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (entry.path().filename().string().starts_with("ledger-")) files.push_back(entry);
  }
  return files;
}

std::optional<process_facts> read_facts(const std::filesystem::path& file) {
  const std::optional<ledger_file_head> head = read_head(open_to_read(file));
  return head ? std::optional(head->facts) : std::nullopt;
}

}  // namespace vramledger
