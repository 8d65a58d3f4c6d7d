#include "measure/explain/moments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

// With more steps than these, the chart shows only the highest moment of each.
constexpr std::int64_t most_steps_in_detail = 16;
// With more than these, the steps are one phase.
constexpr std::int64_t most_steps_with_phases = 3;

// When a run's steps took place, in calls.
struct step_span {
  explicit step_span(const explained_ledger& source) {
    const clock_state& clock = source.state.clock;
    if (clock.has_marks()) {
      count = clock.marks().launches;
      begin = static_cast<double>(source.state.sliced.steps_begin);
      end = static_cast<double>(source.state.sliced.steps_end);
      return;
    }
    const kernel_row& row =
        clock.kernels[clock.marks().launches > 0 ? clock_state::framework_steps : source.step_row];
    if (&row == &clock.kernels[clock_state::all_calls]) return;
    count = row.launches;
    begin = std::max(0.0, static_cast<double>(row.first) - row.mean_gap());
    end = static_cast<double>(row.last);
  }

  [[nodiscard]] double length_of_one() const {
    return (end - begin) / static_cast<double>(std::max<std::int64_t>(count, 1));
  }

  std::int64_t count = 0;
  double begin = 0;
  double end = 0;
};

// The ledger knows a kernel's count only at the end of each bucket.
std::int64_t launches_around(const clock_state& clock, kernel_id row, double time) {
  for (std::uint32_t bucket = 0; bucket <= clock.current; ++bucket) {
    const auto from = static_cast<double>(clock.count_before(clock_state::all_calls, bucket));
    const auto to = static_cast<double>(clock.count_by(clock_state::all_calls, bucket));
    if (time > to || to <= from) continue;
    const std::int64_t before = clock.count_before(row, bucket);
    const auto in_bucket = static_cast<double>(clock.count_by(row, bucket) - before);
    return before + static_cast<std::int64_t>(in_bucket * std::max(0.0, time - from) / (to - from));
  }
  return clock.kernels[row].launches;
}

std::string at_marked_steps(const allocation_moment& when, std::int64_t steps) {
  if (when.steps_begun > when.steps_ended) return "in step " + with_commas(when.steps_begun);
  if (when.steps_ended == 0) return "in the setup";
  return when.steps_ended == steps ? "after the last step"
                                   : "after step " + with_commas(when.steps_ended);
}

// Empty if the run has no steps.
std::string step_at(const explained_ledger& source, const allocation_moment& when,
                    std::string_view pass, bool has_model_run) {
  const clock_state& clock = source.state.clock;
  if (clock.has_marks() || when.steps_begun > 0)
    return at_marked_steps(when, clock.kernels[clock_state::marked_steps].launches);
  const std::int64_t optimizer_steps = clock.marks().launches;
  const bool is_training = pass == "backward pass" || pass == "optimizer";
  if (optimizer_steps > 0 || (is_training && source.step_row == clock_state::all_calls)) {
    if (when.framework_steps == 0 && !has_model_run) return "in the setup";
    if (when.framework_steps == optimizer_steps && !is_training)
      return "after step " + with_commas(optimizer_steps);
    return "in step " + with_commas(when.framework_steps + 1);
  }
  const step_span steps(source);
  const auto time = static_cast<double>(when.time);
  if (steps.count == 0) return "";
  if (time <= steps.begin ||
      (time < static_cast<double>(clock.kernels[source.step_row].first) && steps.begin == 0))
    return "before the first step";
  if (time > steps.end + steps.length_of_one()) return "after the last step";
  return "around step " +
         with_commas(std::min(launches_around(clock, source.step_row, time) + 1, steps.count));
}

// The pass of training, or else the outermost range. Empty if the site has neither.
std::string phase_of(const run_site* site) {
  if (site == nullptr) return "";
  if (!site->pass.empty()) return std::string(site->pass);
  return site->names.range.substr(0, site->names.range.find('/'));
}

}  // namespace

std::string moment_of_peak(const explained_ledger& source, const run_sites& sites) {
  const allocation_moment when = sites.slice(sites.peak_slice()).reached;
  const run_site* latest = sites.find(when.site);
  if (latest == nullptr) return "";
  const bool has_model_run = std::any_of(sites.all().data(), latest + 1,
                                         [](const run_site& each) { return !each.pass.empty(); });
  std::string text = step_at(source, when, latest->pass, has_model_run);
  if (!latest->pass.empty()) {
    const std::string step = text.starts_with("in step") ? " of" + text.substr(2) : ", " + text;
    text = fmt::format("in the {}{}", latest->pass, text.empty() ? "" : step);
  }
  if (!latest->names.range.empty())
    text += (text.empty() ? "in the range " : ", in the range ") + latest->names.range;
  return text.empty() ? "at " + short_name_of(latest->names) : text;
}

std::vector<std::uint32_t> add_columns(const explained_ledger& source, const run_sites& sites,
                                       explanation& result) {
  const step_span steps(source);
  const auto width = static_cast<double>(source.slices().width());
  const double run_ends =
      std::max(1.0, static_cast<double>(source.state.clock.calls()) +
                        static_cast<double>(source.state.sliced.uncounted_calls));
  const std::string of_steps = with_commas(steps.count) + (steps.count == 1 ? " step" : " steps");
  std::vector<std::uint32_t> shown;
  double column_begins = 0;
  std::string outer_phase;
  for (std::uint32_t index = 0; index <= sites.last_slice() && index * width < run_ends; ++index) {
    const double from = index * width;
    const double to = index == sites.last_slice() ? run_ends : std::min(from + width, run_ends);
    const time_slice slice = sites.slice(index);
    const bool is_in_steps = steps.count > 0 && to > steps.begin && from < steps.end;
    const bool has_allocated = static_cast<double>(slice.reached.time) > from;
    // A phase lasts until an allocation shows that another has begun.
    if (std::string named = phase_of(sites.find(slice.reached.site));
        has_allocated && !named.empty())
      outer_phase = std::move(named);
    if (is_in_steps && steps.count > most_steps_with_phases) outer_phase.clear();
    std::string phase = outer_phase;
    if (phase.empty() && steps.count > 0)
      phase = is_in_steps ? of_steps : (from < steps.begin ? "setup" : "after the steps");

    chart_column column{.end = std::round(1e4 * to / run_ends) / 1e4,
                        .bytes = static_cast<double>(slice.high),
                        .phase = std::move(phase)};
    chart_column* previous = shown.empty() ? nullptr : &result.columns.back();
    // A column that is shorter than a step would show a different part of each.
    const bool is_too_short = is_in_steps && steps.count > most_steps_in_detail &&
                              from - column_begins < steps.length_of_one();
    const bool repeats = previous != nullptr && previous->bytes == column.bytes &&
                         shown.back() != sites.peak_slice();
    if (previous != nullptr && previous->phase == column.phase && (is_too_short || repeats)) {
      if (column.bytes > previous->bytes) shown.back() = index;
      previous->bytes = std::max(previous->bytes, column.bytes);
      previous->end = column.end;
    } else {
      column_begins = from;
      shown.push_back(index);
      result.columns.push_back(std::move(column));
    }
  }
  result.peak_column = std::ranges::find(shown, sites.peak_slice()) - shown.begin();
  if (result.peak_column == std::ssize(shown)) result.peak_column = std::ssize(shown) - 1;
  return shown;
}

}  // namespace vramledger
