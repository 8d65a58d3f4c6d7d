#include "measure/blind_spots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/known/pools.hpp"
#include "common/support/text.hpp"
#include "measure/elastic.hpp"
#include "measure/missed_pools.hpp"

namespace vramledger {

std::string pool_of_chunks(const block_group& group) {
  const std::string_view managed_pool = look_up_pool(group.site.pool).managed_pool;
  const bool is_managed = group.measure == gauge::managed && !managed_pool.empty();
  return is_managed ? std::string(managed_pool) : group.site.pool;
}

void forget_bypassed_pools(measurement& figures, const process_facts& facts) {
  for (block_group& group : figures.blocks) {
    if (!is_device_allocation(group.measure)) continue;
    group.site.pool = pool_of_chunks(group);
    const std::string_view never_off_in = look_up_pool(group.site.pool).never_off_in;
    const auto keeps_pool_on = [&](const stack_line& frame) {
      return !never_off_in.empty() && frame.module.starts_with(never_off_in);
    };
    if (facts.is_bypassed(group.site.pool) && std::ranges::none_of(group.site.stack, keeps_pool_on))
      group.site.pool.clear();
  }
}

std::vector<blind_pool> blind_pools_in(const measurement& figures, const process_facts& facts,
                                       const program& watched) {
  const bool reports_blocks_itself =
      figures[gauge::pooled].known() &&
      !std::ranges::all_of(figures.pools, &pool_figures::belongs_to_framework);
  if (reports_blocks_itself) return {};
  const double taken = figures[gauge::allocated].whole_peak().value_or(0) +
                       figures[gauge::managed].whole_peak().value_or(0);
  std::map<std::string, blind_pool> by_name;
  for (const block_group& group : figures.blocks) {
    const bool is_chunk = group.role == block_role::pool;
    const std::string& name = is_chunk ? group.name : group.site.pool;
    const bool is_on_device =
        is_device_allocation(group.measure) || (group.measure == gauge::pooled && !is_chunk);
    // One of a library's pool classes may be hooked, and another not.
    const bool is_tracked =
        std::ranges::count(figures.pools, name, &pool_figures::name) > 0 &&
        (is_chunk || std::ranges::count(pool_classes, name, &pool_class::library) == 0);
    if (!is_on_device || group.suppressed || is_tracked || row_of_pool(name) == known_pools.size())
      continue;
    const bool is_accepted = std::ranges::count(watched.opaque_pools, name) > 0;
    const blind_pool found{
        .name = name,
        .is_accepted = is_accepted,
        .why = is_accepted ? blind_reason::not_known : why_blind(group.site, name, facts)};
    by_name.try_emplace(name, found).first->second.share += group.at_peak / std::max(taken, 1.0);
  }
  // Its events may be unreadable from the first, in a runtime whose files we don't know.
  for (const known_pool& pool : known_pools) {
    const blind_pool lost{.name = std::string(pool.name), .why = facts.why_blind(pool.name)};
    if (pool.needs_events && lost.why != blind_reason::not_known)
      by_name.try_emplace(lost.name, lost);
  }
  std::vector<blind_pool> pools;
  pools.reserve(by_name.size());
  for (auto& [name, pool] : by_name) pools.push_back(std::move(pool));
  return pools;
}

std::string note_on_suppressed(const measurement& figures,
                               const std::vector<suppression>& elastic) {
  gauge_figures sums;
  for (const block_group& group : figures.blocks) {
    if (!group.suppressed || is_named_by(elastic, group)) continue;
    for (const number which : {number::peak, number::left}) {
      sums[group.measure][which] = sums[group.measure].or_zero(which) + group.bytes.or_zero(which);
    }
  }
  std::vector<std::string> parts;
  for (const auto& [measure, sum] : sums) {
    const auto shown = [in_bytes = counts_bytes(measure)](double level) {
      return in_bytes ? format_bytes(level) : fmt::format("{:.0f}", level);
    };
    if (!is_exact(measure) && sum.or_zero(number::left) <= 0) continue;
    parts.push_back(fmt::format("{} up to {}, {} left", name_of(measure),
                                shown(sum.or_zero(number::peak)),
                                shown(sum.or_zero(number::left))));
  }
  return parts.empty() ? "" : "suppressed: " + join(parts, "; ");
}

std::vector<std::string> notes_on_frameworks(const process_facts& facts,
                                             const measurement& figures) {
  std::vector<std::string> notes;
  const auto is_a_bare_total = [](const pool_figures& pool) {
    return pool.name.empty() && pool.most_held == 0;
  };
  if (std::ranges::any_of(figures.pools, is_a_bare_total) && tracks_framework_pool(figures)) {
    notes.emplace_back(
        "the framework's blocks are seen without vramledger_pool_alloc. If the program reports "
        "those, remove the call, or they count twice");
  }
  if (const std::string_view version = facts.unsupported_python.view(); !version.empty()) {
    notes.push_back(
        fmt::format("blocks have no Python line, since the frames of this Python {} "
                    "cannot be read. Use a usual build of CPython 3.10 to 3.15",
                    stored_form_of(version)));
  }
  const auto needs_hooks = [](const blind_pool& pool) {
    return look_up_pool(pool.name).needs_hooks;
  };
  if (facts.runs_python != 0 &&
      std::ranges::any_of(blind_pools_in(figures, facts, {}), needs_hooks)) {
    notes.emplace_back(
        "if Python is started with -I, -E, -S or a PYTHONPATH of its own, that may be why a pool "
        "is blind. Add to the path instead, as in PYTHONPATH=$PYTHONPATH:src");
  }
  if (facts.blocked_profiler != 0) {
    notes.emplace_back(
        "torch.profiler got no CUDA events, since CUDA allows one tool at a time. Profile in a run "
        "of its own");
  }
  if (facts.missed_nvtx_heaps != 0) {
    notes.emplace_back(
        "warning: the program marks its pools with a revision of NVTX's memory extension that is "
        "not known, so leaks inside them show late; report its blocks with vramledger_pool_alloc");
  }
  return notes;
}

}  // namespace vramledger
