#include "report/explanation_words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "common/support/text.hpp"
#include "gate/checks/blind_pools.hpp"

namespace vramledger {
namespace {

// Empty if the array was not recorded.
std::string source_of_array(const std::string& name, const measured_run& run) {
  if (!run.sizes) return "";
  const auto& formulas = run.sizes->formulas;
  const auto formula = std::ranges::find(formulas, name, &array_formula::name);
  return formula != formulas.end() ? formula->source : "";
}

// "blocks.7.up" gives "blocks.*.up". The layers of a plain sequence stay apart, as "[7]".
std::string without_layer_numbers(const std::string& name) {
  std::vector<std::string> parts = split(name, '.');
  for (std::string& part : parts) {
    if (!part.empty() && part.find_first_not_of("0123456789") == std::string::npos)
      part = parts.size() > 1 ? "*" : fmt::format("[{}]", part);
  }
  return join(parts, ".");
}

std::string describe_arrays(const std::vector<array_share>& arrays, const measured_run& run) {
  std::vector<std::string> parts;
  for (const array_share& array : arrays) {
    const std::string source = source_of_array(array.name, run);
    parts.push_back(fmt::format("{}{} {}, {}", array.name,
                                source.empty() ? "" : " (" + source + ")",
                                format_bytes(array.bytes), format_share(array.share, 1)));
  }
  return join(parts, "; ");
}

}  // namespace

bool needs_sizes(const case_result& result) {
  if (!result.run.explained || result.run.asked.expected || result.judged.skipped) return false;
  return result.run.cut_short || !result.judged.judged_by;
}

const case_result* fullest_of(std::span<const case_result> entries) {
  const auto fullest = std::ranges::max_element(entries, {}, [](const case_result& each) {
    return each.run.explained ? each.run.explained->peak : -1;
  });
  return fullest != entries.end() && fullest->run.explained ? &*fullest : nullptr;
}

std::string describe_peak(const measured_run& run) {
  const figure& capacity = run.device.capacity;
  return join_present({fmt::format("peak {}{}", format_bytes(run.explained->peak),
                                   capacity ? " of " + format_bytes(*capacity) : ""),
                       run.explained->moment},
                      ", ");
}

std::string format_share(double bytes, double whole) {
  const double percent = whole > 0 ? 100 * bytes / whole : 0;
  return percent > 0 && percent < 0.5 ? "<1%" : fmt::format("{:.0f}%", percent);
}

suspect as_suspect(const peak_owner& owner, const measured_run& run) {
  const std::string source = source_of_array(owner.name, run);
  return {.range = owner.range,
          .name = owner.name,
          .place = source.empty() ? owner.place : source,
          .site = owner.site};
}

double bytes_of_more_owners(const explanation& explained, std::size_t shown) {
  double rest = explained.peak;
  for (const peak_owner& owner : first_of(explained.owners, shown)) rest -= owner.bytes;
  return rest;
}

std::vector<suspect> piles_of(const measured_run& run) {
  if (run.cut_short && run.explained && run.explained->repeats_only_layers) return {};
  std::vector<const block_group*> lines;
  for (const block_group& group : run.figures.blocks) {
    if (!group.trend || group.suppressed || is_set_aside(group.role) ||
        blind_pool_of(group, run) != nullptr)
      continue;
    // A pile that comes and goes is no leak, but is worth a line if its keeper is known.
    const bool is_kept_for_a_while =
        group.trend->kind == trend_kind::level && !group.site.kept_by.empty();
    if (group.trend->kind >= trend_kind::resized || is_kept_for_a_while) lines.push_back(&group);
  }
  std::ranges::stable_sort(lines, std::greater{}, [](const block_group* line) {
    return std::pair(counts_bytes(line->measure), line->bytes.or_zero(number::peak));
  });
  std::vector<suspect> piles;
  for (const block_group* line : lines) {
    const double most = line->bytes.or_zero(number::peak);
    std::string held = fmt::format("{:.0f} {}", most, name_of(line->measure));
    if (line->trend->kind == trend_kind::resized) {
      held = "grows to " + format_bytes(most);
    } else if (counts_bytes(line->measure)) {
      held = fmt::format("{}, {}{}", count_of(std::llround(line->trend->most_blocks), "block"),
                         format_bytes(most), line->measure == gauge::pinned ? " pinned" : "");
    }
    piles.push_back(as_suspect(*line, held));
  }
  return piles;
}

std::vector<std::string> advice_on_sizes(const measured_run& run) {
  std::vector<std::string> lines;
  for (const saving& each : run.explained->savings)
    lines.push_back(fmt::format("could save {}: {}", format_bytes(each.bytes), each.text));
  if (!run.sizes) return lines;
  for (const peak_curve& curve : run.sizes->curves) {
    const largest_fit& limit = curve.limit;
    if (!limit.value || limit.arrays.empty()) continue;
    lines.push_back(fmt::format("{} is full at {} = {}, with these arrays the largest: {}",
                                limit.card, limit.param, with_commas(*limit.value),
                                describe_arrays(limit.arrays, run)));
  }
  return lines;
}

std::string describe_refusal(const measured_run& run) {
  const std::optional<refusal>& refused = run.figures.refused;
  if (!refused) return "";
  return join_present(
      {fmt::format("out of memory: a request{}{} has failed",
                   refused->bytes > 0 ? " for " + format_bytes(refused->bytes) : "",
                   refused->site.has_line() ? " at " + format_line(refused->site.own) : ""),
       refused->site.text},
      "   ");
}

std::vector<std::string> troubles_of(const measured_run& run) {
  std::vector<std::string> remarks = run.faults;
  if (!run.death.empty()) remarks.push_back("the process " + run.death);
  for (const blind_pool& pool : run.blind_pools) remarks.push_back(describe(pool));
  return remarks;
}

std::vector<module_figures> modules_by_layer(const explanation& explained) {
  std::map<std::string, std::map<tensor_role, double>> sums;
  for (const module_figures& module : explained.modules) {
    for (const auto& [role, bytes] : module.roles)
      sums[without_layer_numbers(module.name)][role] += bytes;
  }
  std::vector<module_figures> layers;
  layers.reserve(sums.size());
  for (auto& [name, roles] : sums) layers.push_back({name, std::move(roles)});
  std::ranges::stable_sort(layers, std::greater{}, &module_figures::bytes);
  return layers;
}

}  // namespace vramledger
