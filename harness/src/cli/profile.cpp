// The profile command: says what fills the card, with no baseline and no verdict.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/device_request.hpp"
#include "cli/outputs.hpp"
#include "cli/program_flags.hpp"
#include "common/base/posix.hpp"
#include "measure/launch/invocation.hpp"
#include "measure/launch/program_run.hpp"
#include "report/explanation_words.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

constexpr std::size_t other_entries_shown = 7;

// The script, the module or the program that a launcher such as python or mpirun is given.
std::string name_of_program(const program& watched) {
  namespace fs = std::filesystem;
  const std::vector<std::string>& words = watched.command;
  const bool is_python = base_name(words.front()).starts_with("python");
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    std::error_code missing;
    const fs::path file = fs::path(watched.folder) / *word;
    const bool is_a_program = fs::is_regular_file(file, missing) &&
                              access(file.c_str(), X_OK) == 0 &&
                              !base_name(*word).starts_with("python");
    if (word->ends_with(".py") || is_a_program || (is_python && *(word - 1) == "-m"))
      return stored_form_of(base_name(*word));
  }
  return stored_form_of(base_name(words.front()));
}

// As a shell gives them, and as `timeout` does.
int exit_code_of_program(const ending& end) {
  switch (end.how) {
    case ending::cause::exited: return end.code;
    case ending::cause::signalled: return 128 + end.code;
    case ending::cause::timed_out: return 124;
    default: return end.code == ENOENT ? 127 : 126;
  }
}

// Of several processes or GPUs, the one that ran out of memory is shown in full, or else the
// fullest.
void show_profiles(const std::vector<case_result>& entries, const console& out) {
  const auto ran_out = std::ranges::find_if(entries, [](const case_result& each) {
    return each.run.explained && each.run.figures.refused;
  });
  const case_result* first = ran_out != entries.end() ? &*ran_out : fullest_of(entries);
  out.show(first != nullptr ? *first : entries.front(), {});
  std::size_t others = 0;
  for (const case_result& each : entries) {
    if (&each != first && each.run.explained && others++ < other_entries_shown)
      out.line(each.run.name + "  " + describe_peak(each.run));
  }
  if (others > other_entries_shown)
    out.line(fmt::format("and {} more, which --html shows", others - other_entries_shown));
}

}  // namespace

int profile_command(const options::profile& given) {
  invalidate_old_reports(given.outputs, {});
  check_outputs(given.outputs);
  case_spec spec{.watched = program_of(given.watching, "profile")};
  spec.watched->is_profiled = true;
  spec.name = name_of_program(*spec.watched);
  if (const std::optional<double>& seconds = given.watching.timeout)
    spec.timeout_seconds = placed("--timeout", [&] { return as_timeout(*seconds); });
  const device_request request(given.device);
  if (request.wanted == device_request::kind::model) {
    throw input_error("--device " + given.device.name, "a program cannot run on the model",
                      "Use auto, cuda or cuda:N");
  }

  mark_result_as_unfinished(given.outputs);
  const invocation how = invocation_of(*spec.watched, std::filesystem::current_path());
  watch_outcome outcome =
      watch_program(spec, {.visible = request.visible_gpus(), .sizes = request.model.sizes()},
                    [](const measured_run&) { return std::nullopt; });
  std::vector<case_result> entries;
  for (measured_run& run : outcome.results) {
    run.given = how;
    if (!outcome.doubt.empty()) run.notes.push_back(outcome.doubt);
    judgement none = before_checks(run);
    none.problems.emplace_back("profile gives no verdict. Use exec for one");
    entries.push_back({std::move(run), std::move(none)});
  }
  show_profiles(entries, console(stderr, given.outputs.verbose));
  write_reports(given.outputs, result_source::this_run, entries, {});
  return exit_code_of_program(outcome.end);
}

}  // namespace vramledger
