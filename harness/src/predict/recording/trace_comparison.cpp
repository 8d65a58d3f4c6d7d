#include "predict/recording/trace_comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/support/text.hpp"
#include "predict/recording/array_names.hpp"
#include "predict/recording/script_trace.hpp"

namespace vramledger {
namespace {

// A size with no exact formula also varies from run to run, so it gets 1% more than its error.
double estimate_error_of(const array_family& family, std::int64_t bytes) {
  return family.error == 0 ? 0 : (family.error + 0.01) * static_cast<double>(bytes);
}

// The largest block of each of a family's sites.
std::map<std::uint32_t, std::int64_t> largest_blocks_of(std::size_t family,
                                                        const compared_trace& trace) {
  std::map<std::uint32_t, std::int64_t> largest;
  for (const trace_event& change : trace.events) {
    if (trace.family_of_site[change.site] == family)
      largest[change.site] = std::max(largest[change.site], change.bytes);
  }
  return largest;
}

std::string amounts_text(std::int64_t in_program, std::int64_t in_script, const std::string& when) {
  if (in_script == 0)
    return fmt::format("{} {}, and none in the case", format_bytes(in_program), when);
  if (in_program == 0)
    return fmt::format("{} {} in the case, and none in the program", format_bytes(in_script), when);
  return fmt::format("{} {}, which is {} {} than in the case", format_bytes(in_program), when,
                     format_bytes(std::abs(in_program - in_script)),
                     in_program > in_script ? "more" : "less");
}

}  // namespace

trace_comparison::trace_comparison(const case_spec& spec, const run_set& all,
                                   const run_set::run& run)
    : all_(all), script_trace_(trace_of_script(spec)) {
  program.events = run.trace.events;
  for (const array_site& site : all.sites)
    program.family_of_site.push_back(number_of(site.name, site.origin.kind));
  script.events = script_trace_.events;
  std::multimap<std::string_view, const array_formula*> formulas;
  for (const array_formula& formula : spec.sizes->formulas)
    formulas.emplace(formula.name, &formula);
  for (const trace_site& site : script_trace_.sites) {
    array_family& family =
        families[script.family_of_site.emplace_back(number_of(site.label, site.kind))];
    for (auto [each, end] = formulas.equal_range(site.label); each != end; ++each) {
      family.error = std::max(family.error, each->second->error);
      if (family.source.empty()) family.source = each->second->source;
    }
  }
}

std::size_t trace_comparison::number_of(const std::string& name, memory_kind kind) {
  const auto [known, is_new] =
      numbers_.try_emplace({family_of(name), gauge_of(kind)}, families.size());
  if (is_new) families.push_back({family_of(name), gauge_of(kind)});
  return known->second;
}

double trace_comparison::estimate_error_in(const family_bytes& of_script) const {
  double error_bytes = 0;
  for (std::size_t family = 0; family < families.size(); ++family)
    error_bytes += estimate_error_of(families[family], of_script[family]);
  return error_bytes;
}

// Of several lines with one name, the one whose blocks the script lacks. Null if the program has no
// such array.
const array_site* trace_comparison::likeliest_site_of(std::size_t family) const {
  std::multiset<std::int64_t> in_script;
  for (const auto& [site, bytes] : largest_blocks_of(family, script)) in_script.insert(bytes);
  const array_site* latest = nullptr;
  for (const auto& [site, bytes] : largest_blocks_of(family, program)) {
    latest = &all_.sites[site];
    if (!in_script.extract(bytes)) break;
  }
  return latest;
}

stale_array trace_comparison::stale_array_for(std::size_t family, std::string detail) const {
  stale_array array{
      .name = families[family].name, .detail = std::move(detail), .place = families[family].source};
  if (const array_site* site = likeliest_site_of(family)) array.site = site->origin.where;
  return array;
}

std::vector<stale_array> trace_comparison::differences(const family_bytes& of_program,
                                                       const family_bytes& of_script,
                                                       const std::string& when) const {
  constexpr std::size_t most_named = 12;
  const auto gain_of = [&](std::size_t family) { return of_program[family] - of_script[family]; };
  std::vector<std::size_t> changed;
  for (std::size_t family = 0; family < families.size(); ++family) {
    if (static_cast<double>(std::abs(gain_of(family))) <=
        estimate_error_of(families[family], of_script[family]))
      continue;
    const auto old_name = std::ranges::find_if(changed, [&](std::size_t other) {
      const double error_bytes = estimate_error_of(families[other], of_script[other]) +
                                 estimate_error_of(families[family], of_script[family]);
      return families[other].measure == families[family].measure &&
             static_cast<double>(std::abs(gain_of(other) + gain_of(family))) <= error_bytes;
    });
    if (old_name == changed.end()) {
      changed.push_back(family);
    } else {
      changed.erase(old_name);
    }
  }
  std::ranges::stable_sort(changed, std::greater{},
                           [&](std::size_t family) { return std::abs(gain_of(family)); });
  std::vector<stale_array> arrays;
  for (const std::size_t family : first_of(changed, most_named))
    arrays.push_back(
        stale_array_for(family, amounts_text(of_program[family], of_script[family], when)));
  return arrays;
}

}  // namespace vramledger
