#include "watch/injected/call_sites.hpp"

#include <link.h>
#include <unwind.h>

#include <bit>
#include <filesystem>

#include "base/hash.hpp"
#include "watch/injected/record_file.hpp"

namespace vramledger {
namespace {

constexpr std::uint64_t unwinds_when_alike = 8;
constexpr std::uint64_t unwinds_when_mixed = 256;
constexpr std::size_t exact_sizes_in_range = 1024;
constexpr std::size_t most_habits = 32'768;
constexpr std::size_t most_stacks_in_range = 1024;

struct trace {
  std::array<std::uint64_t, call_stack::depth + 24> addresses{};
  std::size_t size = 0;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* frame, void* data) {
  trace& found = *static_cast<trace*>(data);
  found.addresses[found.size++] = _Unwind_GetIP(frame) - 1;
  return found.size == found.addresses.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
}

struct holder {
  std::uint64_t address = 0;
  const char* path = nullptr;
  std::uint64_t base = 0;
};

// Unlike dladdr this takes no lock that a thread holds while it runs a library's constructors.
int find_holder(dl_phdr_info* module, std::size_t, void* data) {
  holder& sought = *static_cast<holder*>(data);
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD ||
        sought.address - module->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
      continue;
    sought.path = module->dlpi_name;
    sought.base = module->dlpi_addr;
    return 1;
  }
  return 0;
}

// Calls through different functions mostly differ in depth, and that costs nothing to see.
std::uint64_t stack_depth() {
  return reinterpret_cast<std::uint64_t>(__builtin_thread_pointer()) -
         reinterpret_cast<std::uint64_t>(__builtin_frame_address(0));
}

std::uint64_t hash_of(const site_key& key) {
  return mix(mix(key.range, key.device), index_of(key.measure));
}

}  // namespace

call_sites::call_sites(process_record& record, ledger& books, const watch_settings& settings)
    : record_(record),
      books_(books),
      settings_(settings),
      suppresses_by_stack_(settings.has(suppression::target::library) ||
                           settings.has(suppression::target::function)) {
  record_.module_count = 1;  // 0 is the unknown module
}

account_id call_sites::site_of(const site_key& key, std::int64_t bytes, bool exact) {
  // A wrong guess here would gate what is suppressed, or suppress what is gated.
  if (exact || suppresses_by_stack_) return unwind(key);

  const auto size = static_cast<std::uint64_t>(bytes);
  std::uint64_t hash = mix(mix(hash_of(key), size), stack_depth());
  auto entry = habits_.find(hash);
  if (entry == habits_.end()) {
    if (habits_.size() >= most_habits || ++habits_in_range_[key.range] > exact_sizes_in_range)
      hash = mix(hash_of(key), std::bit_width(size));
    entry = habits_.try_emplace(hash).first;
  }
  habit& usual = entry->second;
  ++usual.calls;
  if (usual.calls > (usual.mixed ? unwinds_when_mixed : unwinds_when_alike) &&
      !std::has_single_bit(usual.calls)) {
    if (!usual.mixed) return usual.site;
    const auto next = successors_.find(mix(hash, usual.site));
    return next == successors_.end() ? usual.site : usual.site = next->second;
  }
  const account_id site = unwind(key);
  if (usual.site != no_account && (usual.mixed || usual.site != site)) {
    usual.mixed = true;
    successors_[mix(hash, usual.site)] = site;
  }
  return usual.site = site;
}

account_id call_sites::unwind(site_key key) {
  trace found;
  _Unwind_Backtrace(add_frame, &found);
  const auto addresses = std::span(found.addresses).first(found.size);
  key.call_stack = hash_of(key);
  for (const std::uint64_t address : addresses) key.call_stack = mix(key.call_stack, address);
  if (const auto known = by_stack_.find(key.call_stack); known != by_stack_.end())
    return known->second;

  const call_stack stack = locate(addresses);
  key.suppressed = suppresses_by_stack_ && is_suppressed(stack);
  if (++stacks_in_range_[key.range] > most_stacks_in_range) {
    key.call_stack = 0;
    key.name = "(other call sites)";
    return books_.site(key);
  }
  const account_id site = by_stack_[key.call_stack] = books_.site(key);
  record_.stacks[site] = stack;
  return site;
}

std::optional<std::uint16_t> call_sites::module_index(const std::string& path, std::uint64_t base) {
  const std::string_view name = base_name(path);
  if (name.starts_with("libcuda.so") || name.starts_with("libcupti.so") ||
      name == watcher_file_name)
    return std::nullopt;
  for (std::uint32_t index = 1; index < record_.module_count; ++index) {
    if (record_.modules[index].base == base &&
        base_name(record_.modules[index].path.view()) == name)
      return index;
  }
  if (record_.module_count == process_record::most_modules) return 0;
  std::error_code unknown;
  record_.modules[record_.module_count].path.set(std::filesystem::absolute(path, unknown).string());
  record_.modules[record_.module_count].base = base;
  return record_.module_count++;
}

call_stack call_sites::locate(std::span<const std::uint64_t> addresses) {
  call_stack stack{};
  for (const std::uint64_t address : addresses) {
    holder found{address};
    if (stack.size == call_stack::depth || dl_iterate_phdr(find_holder, &found) == 0) continue;
    if (const auto module =
            module_index(*found.path == 0 ? own_executable() : found.path, found.base)) {
      stack.addresses[stack.size] = address;
      stack.modules[stack.size++] = *module;
    }
  }
  return stack;
}

bool call_sites::is_suppressed(const call_stack& stack) {
  for (std::size_t level = 0; level < stack.size; ++level) {
    const loaded_module& module = record_.modules[stack.modules[level]];
    if (settings_.suppresses(suppression::target::library,
                             std::string(base_name(module.path.view()))))
      return true;
    if (!settings_.has(suppression::target::function)) continue;
    for (const source_frame& frame : symbols_.look_up(module, stack.addresses[level])) {
      if (settings_.suppresses(suppression::target::function, frame.function)) return true;
    }
  }
  return false;
}

account_id call_sites::labelled(account_id site, std::string_view name) {
  const account& source = record_.ledger.accounts[site];
  const call_stack& stack = record_.stacks[site];
  std::uint64_t hash = 0;
  for (const std::uint64_t address : stack.addresses) hash = mix(hash, address);
  const account_id named = books_.site({.device = source.device,
                                        .range = source.range,
                                        .measure = source.measure,
                                        .name = name,
                                        .call_stack = hash,
                                        .suppressed = source.suppressed != 0});
  record_.stacks[named] = stack;
  return named;
}

}  // namespace vramledger
