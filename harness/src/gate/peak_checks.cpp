#include <fmt/core.h>

#include <algorithm>

#include "gate/comparison.hpp"
#include "gate/policy.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, slash);
}

// Where no range below has failed, this one's culprit becomes the `worst`.
void check_peak(comparison& with, gauge measure, const std::string& path, double peak,
                double before, std::optional<culprit>& worst) {
  const bool is_past = path.empty() ? with.is_past_limit(measure, number::peak, peak, before)
                                    : with.is_range_past_limit(measure, path, peak, before);
  if (!is_past) return;
  if (!worst) {
    worst = with.likeliest(measure, number::peak, path);
    worst->value = peak - before;
  }
  with.findings.push_back(finding_for(
      check::peak, measure, *worst, peak, before,
      fmt::format("{} peaks at {}{} {}", name_of(measure), format_level(measure, peak),
                  path.empty() ? "" : " in " + path, rise_text(measure, peak, before))));
  if (!path.empty()) with.findings.back().range = path;
}

}  // namespace

// From the leaves up, so that a range takes its cause from the worst range below it.
void check_peaks(comparison& with, gauge measure, const figures& values) {
  const figure limit = with.stored(measure, number::peak);
  if (!limit) return;
  std::map<std::string_view, double> stored_peaks;
  for (const range_figures& range : with.against->joined.figures.ranges) {
    stored_peaks[range.path] = figures_of(range.gauges, measure).or_zero(number::peak);
  }
  std::map<std::string_view, std::optional<culprit>> worst_below;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the reversed view
  for (auto range = with.now.ranges.rbegin(); range != with.now.ranges.rend(); ++range) {
    std::optional<culprit> worst = std::move(worst_below[range->path]);
    const auto before = stored_peaks.find(range->path);
    if (before != stored_peaks.end() && !range->is_of_a_library) {
      check_peak(with, measure, range->path,
                 figures_of(range->gauges, measure).or_zero(number::peak), before->second, worst);
    }
    std::optional<culprit>& worst_of_parent = worst_below[parent_of(range->path)];
    if (worst && (!worst_of_parent || worst->value > worst_of_parent->value))
      worst_of_parent = std::move(worst);
  }
  check_peak(with, measure, "", values.or_zero(number::peak), *limit, worst_below[""]);
}

// A higher peak in the set-up hides this one from the run's.
void check_step_peak(comparison& with, gauge measure, const figures& values) {
  const figure& peak = values[number::step_peak];
  const figure limit = with.stored(measure, number::step_peak);
  const bool is_the_runs =
      peak == values[number::peak] && limit == with.stored(measure, number::peak);
  if (!peak || !limit || is_the_runs ||
      !with.is_past_limit(measure, number::step_peak, *peak, *limit))
    return;
  const double noise = allowance_for(with.run, measure, number::peak);
  with.findings.push_back(finding_for(
      check::peak, measure, with.culprits.likeliest_in_steps(measure, noise), *peak, *limit,
      fmt::format("{} peaks at {} in the steps {}", name_of(measure), format_level(measure, *peak),
                  rise_text(measure, *peak, *limit))));
}

void check_context(comparison& with) {
  const figure limit =
      with.against != nullptr ? with.against->joined.figures.context : std::nullopt;
  if (!limit || !with.now.context ||
      *with.now.context - *limit <= tolerance_of_context(with.run, *limit))
    return;
  with.findings.push_back(
      {.raised = check::peak,
       .measure = gauge::measured,
       .value = *with.now.context,
       .limit = *limit,
       .message = fmt::format("the context takes {} {}", format_bytes(*with.now.context),
                              rise_text(gauge::measured, *with.now.context, *limit)),
       .cause = context_cause(),
       .hint = "it holds the modules that load with it: look for a new or larger library, or a "
               "large __device__ array"});
}

}  // namespace vramledger
