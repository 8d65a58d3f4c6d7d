#include "predict/recording/stale_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predict/recording/driver_overhead.hpp"
#include "predict/recording/figure_limits.hpp"
#include "predict/recording/local_peaks.hpp"
#include "predict/recording/outline_check.hpp"

namespace vramledger {
namespace {

// As in the gate: an asynchronous runtime frees its small blocks when the GPU gets to them.
constexpr double timing_tolerance = 256 * kib;

struct trace_digest {
  trace_digest(const compared_trace& trace, std::size_t families)
      : peaks(families), highest_while_live(families) {
    left = visit_local_peaks(trace, families, [&](local_peak here, const family_bytes& held) {
      for (std::size_t family = 0; family < families; ++family) {
        peaks[family] = std::max(peaks[family], held[family]);
        if (held[family] > 0 && here.total > highest_while_live[family].total)
          highest_while_live[family] = here;
      }
    });
  }

  family_bytes peaks;
  std::vector<local_peak> highest_while_live;
  family_bytes left;
};

std::vector<stale_array> differences_of_blocks(const trace_comparison& compared, bool runs_python,
                                               double tolerated) {
  const std::size_t families = compared.families.size();
  const trace_digest program(compared.program, families);
  const trace_digest script(compared.script, families);
  std::vector<stale_array> found = compared.differences(program.peaks, script.peaks, "at most");
  // What Python frees at exit differs from run to run.
  if (found.empty() && !runs_python)
    found = compared.differences(program.left, script.left, "left at the end");
  // The same arrays may also live longer or shorter than they did.
  tolerated += compared.estimate_error_in(script.peaks);
  for (std::size_t family = 0; found.empty() && family < families; ++family) {
    const local_peak in_program = program.highest_while_live[family];
    const local_peak in_script = script.highest_while_live[family];
    if (in_program.total == 0 || in_script.total == 0 ||
        static_cast<double>(std::abs(in_program.total - in_script.total)) <= tolerated)
      continue;
    found = compared.differences(held_at(in_program, compared.program, families),
                                 held_at(in_script, compared.script, families),
                                 "live beside " + compared.families[family].name);
  }
  return found;
}

// If the case shares no term with the program, the user wrote its `counted`, so it is not compared.
std::vector<stale_array> differences_of_counts(const rules& of_case, const rules& of_program) {
  const auto is_in_case = [&](const auto& term) {
    return of_case.counted_terms.contains(term.first);
  };
  if (std::ranges::none_of(of_program.counted_terms, is_in_case)) return {};
  std::vector<stale_array> found;
  for (const auto& [name, bytes] : of_program.counted_terms) {
    const auto term_in_case = of_case.counted_terms.find(name);
    const bool is_approximate =
        of_case.counted_terms.contains(name + std::string(approximate_term_suffix));
    const double in_case = term_in_case == of_case.counted_terms.end() ? 0 : term_in_case->second;
    if (in_case != bytes && !is_approximate)
      found.push_back({name, fmt::format("counted as {}, and in the case as {}",
                                         format_bytes(bytes), format_bytes(in_case))});
  }
  return found;
}

case_spec case_for_run(const run_set::run& run, const case_file& file) {
  case_spec spec = file.instantiate(
      run.size, run.trace.steps > 0 ? std::optional(run.trace.steps) : std::nullopt);
  spec.timeout_seconds.reset();
  return spec;
}

}  // namespace

std::optional<staleness> staleness_of(const case_file& file, const sized_run& run) {
  const std::vector<sized_run> runs{run};
  const run_set all = unite_runs(runs);
  const case_spec spec = case_for_run(all.runs.front(), file);
  const trace_comparison compared(spec, all, all.runs.front());
  std::vector<stale_array> arrays =
      spec.recorded->is_outline
          ? differences_of_outline(compared)
          : differences_of_blocks(compared, run.measured.runs_python, timing_tolerance);
  if (arrays.empty() && !spec.recorded->limits.empty()) {
    arrays = excess_over_limits(*spec.recorded, run.measured);
  } else if (arrays.empty() && spec.recorded->is_outline) {
    arrays = kept_beyond_outline(compared, all.runs.front().trace.steps);
  }
  if (arrays.empty()) arrays = differences_of_counts(spec.asked, run.measured.asked);
  if (arrays.empty()) arrays = rise_of_driver_overhead(spec, run.measured);
  if (arrays.empty()) return std::nullopt;
  return staleness{fmt::format("the program{} no longer allocates what the case says",
                               run.size.empty() ? "" : ", run at " + describe(run.size) + ","),
                   std::move(arrays)};
}

bool reproduces(const case_file& file, const run_set& all) {
  return std::ranges::all_of(all.runs, [&](const run_set::run& run) {
    trace_comparison compared(case_for_run(run, file), all, run);
    // An estimate is close only to the largest sizes, where `staleness_of` checks it.
    for (array_family& family : compared.families) family.error = family.error > 0 ? 1 : 0;
    return differences_of_blocks(compared, run.measured->runs_python, 0).empty();
  });
}

}  // namespace vramledger
