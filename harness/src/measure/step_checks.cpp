#include "measure/step_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "measure/summary/step_timeline.hpp"

namespace vramledger {
namespace {

constexpr std::int64_t step_like_calls = 8;
constexpr std::size_t most_suggested = 3;

std::string why_range_is_wrong(const std::string& range, const measurement& figures) {
  const std::string candidates = ranges_like_steps(figures);
  return fmt::format("the step range {} never came. {}", quote(range),
                     candidates.empty()
                         ? "Put an NVTX range of that name around each step, or leave --step out"
                         : "These look like steps: " + candidates);
}

std::string why_kernel_is_wrong(const std::string& kernel, const clock_state& clock) {
  const std::vector<repeated_kernel> kernels = kernels_like_steps(clock);
  std::vector<std::string> flags;
  for (const repeated_kernel& each : first_of(kernels, most_suggested)) {
    flags.push_back(fmt::format("--step-kernel {} ({} launches)", shell_word(each.name),
                                each.launches.value_or(0)));
  }
  return fmt::format("the step kernel {} never ran. {}", quote(kernel),
                     flags.empty() ? "Check its name, or leave --step-kernel out"
                                   : "These look like steps: " + join(flags, ", "));
}

std::string note_on_no_loop(const measurement& figures) {
  const std::string candidates = ranges_like_steps(figures);
  return "no loop was found among the launches, so steady is not gated; " +
         (candidates.empty() ? "run at least 8 steps, or say --no-step"
                             : "these look like steps: " + candidates);
}

}  // namespace

std::string ranges_like_steps(const measurement& figures) {
  std::vector<const range_figures*> repeated;
  for (const range_figures& range : figures.ranges) {
    if (range.calls >= step_like_calls && !range.belongs_to_library) repeated.push_back(&range);
  }
  std::ranges::stable_sort(repeated, {}, [](const range_figures* range) {
    return std::pair(std::ranges::count(range->path, '/'), range->calls);
  });
  std::vector<std::string> flags;
  for (const range_figures* range : first_of(repeated, most_suggested))
    flags.push_back(fmt::format("--step {} ({} calls)", shell_word(range->path), range->calls));
  return join(flags, ", ");
}

void check_steps(measured_run& run, const program& watched, const clock_state& clock,
                 bool must_step) {
  const std::int64_t steps = run.figures.steps;
  const step_choice& choice = watched.step;
  if (run.cut_short) return;
  if (steps == 0 && choice.choices() == 0 && !run.is_profiled && !run.is_test)
    run.notes.push_back(note_on_no_loop(run.figures));
  if (!must_step) return;
  if (steps == 0 && !choice.range.empty()) {
    run.faults.push_back(why_range_is_wrong(choice.range, run.figures));
  } else if (steps == 0 && !choice.kernel.empty()) {
    run.faults.push_back(why_kernel_is_wrong(choice.kernel, clock));
  } else if (steps < watched.least_steps.value_or(0)) {
    run.faults.push_back(
        fmt::format("the step came {} times, too few for the {} steps of the case. Correct one of "
                    "the two",
                    steps, *watched.least_steps));
  }
}

}  // namespace vramledger
