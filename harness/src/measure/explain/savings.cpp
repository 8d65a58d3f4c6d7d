#include "measure/explain/savings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "common/known/function_names.hpp"
#include "common/known/pools.hpp"
#include "common/support/text.hpp"
#include "measure/explain/holdings.hpp"

namespace vramledger {
namespace {

// A smaller saving is not worth a line. docs/profile.md states these.
constexpr double least_share_saved = 0.02;
constexpr double least_idle_share = 0.05;
constexpr double least_overhead_saved = 8 * mib;

std::string title_of_pool(const pool_figures& pool) {
  return pool.name.empty() ? group_name_of_pool("") : pool.name + "'s pool";
}

// What a pool would not have needed if it had wasted nothing.
double idle_bytes_of(const pool_figures& pool) {
  return std::max(0.0, pool.most_held - pool.at_peak.live);
}

double overhead_at_peak(const measurement& figures, block_role role) {
  double bytes = 0;
  for (const block_group& group : figures.blocks) {
    if (group.role == role && !group.suppressed) bytes += group.at_peak;
  }
  return bytes;
}

// A framework that allocates from the stream-ordered pool has that pool's idle pages as its own.
double idle_bytes_of_mem_pool(const measurement& figures) {
  const bool has_chunks =
      std::ranges::count(figures.blocks, block_role::pool, &block_group::role) > 0;
  return figures.pools.empty() || has_chunks ? overhead_at_peak(figures, block_role::idle_pool) : 0;
}

std::optional<saving> by_freeing_first(const device_slices& device, const run_sites& sites,
                                       double peak) {
  const std::int64_t lower =
      std::max({device.peak_if_freed_first, device.latest_if_freed_first, device.level});
  std::vector<regrowth> in_the_way;
  for (const regrowth& each : device.regrowths.rows()) {
    if (each.level > lower && sites.find(each.site) != nullptr) in_the_way.push_back(each);
  }
  // There a larger tensor is computed from a smaller one, and is no copy of it.
  const auto is_in_a_model = [&](const regrowth& each) {
    return !sites.find(each.site)->pass.empty();
  };
  if (in_the_way.empty() || std::ranges::any_of(in_the_way, is_in_a_model)) return std::nullopt;
  std::ranges::stable_sort(in_the_way, std::greater{}, &regrowth::level);
  const regrowth& first = in_the_way.front();
  const std::string place = short_name_of(sites.find(first.site)->names);
  const run_site* old = sites.find(first.old_site);
  const std::string old_place = old != nullptr ? short_name_of(old->names) : place;
  std::vector<std::string> others;
  others.reserve(in_the_way.size());
  for (const regrowth& each : in_the_way)
    others.push_back(short_name_of(sites.find(each.site)->names));
  std::erase(others, place);
  return saving{
      saving_kind::free_first, peak - static_cast<double>(lower),
      fmt::format("{} allocates a new array of {} while the old one of {}{} is live. Free the old "
                  "one first, and keep its contents on the host meanwhile if they are needed{}",
                  place, format_bytes(first.new_bytes), format_bytes(first.old_bytes),
                  old_place == place ? "" : " from " + old_place,
                  others.empty() ? "" : ". Do the same at " + short_list(others))};
}

std::optional<saving> by_smaller_stacks(const device_slices& device, const measured_run& run) {
  auto bytes = static_cast<double>(device.stack_of_all_threads);
  if (run.figures[gauge::measured].known())
    bytes = std::min(bytes, overhead_at_peak(run.figures, block_role::driver));
  if (bytes < least_overhead_saved) return std::nullopt;
  const std::string_view kernel = device.stack_kernel.view();
  const std::string size = format_bytes(device.stack_of_a_thread);
  const std::string cause = kernel.empty()
                                ? "the program sets cudaLimitStackSize to " + size
                                : fmt::format("the kernel {} has {} of local arrays and stack",
                                              stored_form_of(readable_kernel_name(kernel)), size);
  return saving{saving_kind::kernel_stacks, bytes,
                cause +
                    ", which the driver reserves for every thread that the card can run. "
                    "Bring it down to 1 KiB"};
}

std::optional<saving> by_collecting(const explained_ledger& source, const run_sites& sites) {
  double bytes = 0;
  std::vector<std::string> places;
  for (const site_keeper& keeper : source.state.sliced.keepers.rows()) {
    const run_site* site = keeper.how == keeping::as_garbage ? sites.find(keeper.site) : nullptr;
    if (site == nullptr) continue;
    const double waiting = sites.at_peak(*site) - scratch_at_peak(source, keeper.site) -
                           static_cast<double>(keeper.bytes_in_use);
    if (waiting <= 0) continue;
    bytes += waiting;
    places.push_back(short_name_of(site->names));
  }
  if (places.empty()) return std::nullopt;
  return saving{saving_kind::collector, bytes,
                fmt::format("blocks of {} wait for Python's collector at the peak. Break the "
                            "cycle that holds them",
                            short_list(places))};
}

}  // namespace

void add_besides(explanation& result, const measured_run& run) {
  const measurement& figures = run.figures;
  std::map<std::string, double> parts{
      {"for the context", figures.context.value_or(0)},
      {"idle in the driver's pool", idle_bytes_of_mem_pool(figures)},
      {"of " + std::string(title_of(block_role::rounding)),
       overhead_at_peak(figures, block_role::rounding)},
      {"of " + std::string(title_of(block_role::imported)),
       overhead_at_peak(figures, block_role::imported)},
      {"for the driver's modules, streams and kernel stacks",
       overhead_at_peak(figures, block_role::driver)}};
  for (const pool_figures& pool : figures.pools)
    parts["idle in " + title_of_pool(pool)] += idle_bytes_of(pool);
  for (const block_group& group : figures.blocks) {
    const auto is_its_pool = [&](const pool_figures& pool) {
      return group_name_of_pool(pool.name) == group.name;
    };
    const bool is_lost_chunk = group.role == block_role::pool && !figures.sets_pools_aside &&
                               std::ranges::none_of(figures.pools, is_its_pool);
    if (!is_device_allocation(group.measure) || group.suppressed) continue;
    if (!run.is_program && group.name == script_pool_name) {
      parts["idle in the pool"] += group.at_peak - figures[gauge::pooled].or_zero(number::peak);
    } else if (is_lost_chunk) {
      parts["in the pool of " + group.name + ", whose blocks are not all seen"] += group.at_peak;
    } else if (const std::string& library = group.site.caching_library;
               group.role != block_role::pool && run.runs_python &&
               figures[gauge::pooled].known() && !library.empty()) {
      parts["that " + library.substr(0, library.find(".so")) + " takes itself"] += group.at_peak;
    }
  }
  for (const auto& [name, bytes] : parts) {
    if (bytes > 0) result.besides.push_back({name, bytes});
  }
  std::ranges::stable_sort(result.besides, std::greater{}, &extra_memory::bytes);
}

void add_savings(explanation& result, const explained_ledger& source, const run_sites& sites,
                 const measured_run& run) {
  for (std::optional<saving>& found :
       std::array{by_freeing_first(source.slices(), sites, result.peak),
                  by_smaller_stacks(source.slices(), run), by_collecting(source, sites)}) {
    if (found && found->bytes >= least_share_saved * result.peak)
      result.savings.push_back(*std::move(found));
  }
  const auto add_idle = [&](const std::string& title, double bytes, std::string_view when,
                            std::string_view remedy) {
    if (bytes < std::max(least_overhead_saved, least_idle_share * result.peak)) return;
    result.savings.push_back({saving_kind::idle_pool, bytes,
                              fmt::format("{} holds that much idle {}{}{}", title, when,
                                          remedy.empty() ? "" : ". ", remedy)});
  };
  for (const pool_figures& pool : run.figures.pools) {
    // A pool gives back what it can before it fails, so only the rest was in the way.
    const known_pool& known = look_up_pool(pool.name);
    if (run.cut_short && pool.at_refusal) {
      add_idle(title_of_pool(pool), pool.at_refusal->idle, "when the GPU runs out of memory",
               known.fragmentation_remedy);
    } else {
      add_idle(title_of_pool(pool), idle_bytes_of(pool), "at the peak", known.idle_remedy);
    }
  }
  add_idle("the driver's pool", idle_bytes_of_mem_pool(run.figures), "at the peak",
           "Try a lower release threshold, or cudaMemPoolTrimTo");
  std::ranges::stable_sort(result.savings, std::greater{}, &saving::bytes);
}

}  // namespace vramledger
