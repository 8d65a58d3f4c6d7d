// The record command.

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/device_request.hpp"
#include "cli/outputs.hpp"
#include "cli/program_flags.hpp"
#include "cli/selection.hpp"
#include "common/base/job_position.hpp"
#include "common/support/files.hpp"
#include "predict/fit/size_limits.hpp"
#include "predict/recording/case_document.hpp"
#include "predict/recording/recipe_run.hpp"
#include "script/language/recipe_reader.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

struct recording_job {
  fs::path output;
  std::string name;   // for the key "name"; empty keeps what the file has
  std::string title;  // for messages
  recipe made_by;
};

param_choice param_from(const std::string& flag) {
  const std::size_t equals = flag.find('=');
  if (equals == std::string::npos)
    throw input_error("--param " + flag, "there are no sizes", "Write NAME=64..512, or NAME=1,2,4");
  return placed("--param " + flag, [&] {
    return parse_param_choice(flag.substr(0, equals), flag.substr(equals + 1));
  });
}

recording_job job_from_flags(const options::record& given) {
  if (given.name.empty() && given.output.empty())
    throw input_error("record", "the case has no name", "Give --name, or its file with --output");
  if (!given.cases.empty())
    throw input_error(given.cases[0], "this stands beside a program",
                      "Name the case's file with --output");
  recording_job job;
  if (!given.name.empty()) job.name = placed("--name", [&] { return as_case_name(given.name); });
  job.made_by.watched = program_of(given.watching, "record");
  job.output = given.output.empty() ? "cases/" + file_stem_for(job.name) + ".json" : given.output;
  job.title = job.name.empty() ? job.output.stem().string() : job.name;
  if (const std::optional<double>& seconds = given.watching.timeout)
    job.made_by.timeout_seconds = placed("--timeout", [&] { return as_timeout(*seconds); });
  for (const std::string& each : given.params) job.made_by.params.push_back(param_from(each));
  std::ranges::sort(job.made_by.params, {}, &param_choice::name);
  for (const std::string& each : given.templates)
    job.made_by.templates.push_back(placed("--template", [&] { return parse_template(each); }));
  return job;
}

bool has_recipe_flags(const options::record& given) {
  const options::watching& flags = given.watching;
  return !given.params.empty() || !given.templates.empty() || !given.name.empty() ||
         flags.step.choices() > 0 || !flags.wrappers.empty() || !flags.opaque_pools.empty() ||
         !flags.environment.empty() || !flags.folder.empty() || flags.timeout;
}

// In a folder, the cases that were not recorded are skipped.
std::vector<recording_job> jobs_from_cases(const options::record& given) {
  if (given.cases.empty())
    throw input_error("record", "there is nothing to record",
                      "Name a program after --, or a recorded case");
  if (has_recipe_flags(given)) {
    throw input_error(given.cases[0],
                      "a case is recorded again as its key \"recorded\" says, and not by flags",
                      "Edit that key, or give the whole command with the program after --");
  }
  std::vector<recording_job> jobs;
  for (const fs::path& file : json_files_in(given.cases)) {
    const case_spec spec = case_file::load(file).instantiate({});
    if (spec.recorded) {
      jobs.push_back({.output = given.output.empty() ? file : fs::path(given.output),
                      .name = given.output.empty() ? "" : spec.name,
                      .title = spec.name,
                      .made_by = spec.recorded->made_by});
    } else if (std::ranges::count(given.cases, file.string()) > 0) {
      throw input_error(file, "this case was not recorded", "Give record the program, after --");
    }
  }
  if (jobs.size() > 1 && !given.output.empty())
    throw input_error("--output " + given.output, "several cases would go there", "Name one case");
  return jobs;
}

void check_params(const recording_job& job) {
  const std::vector<param_choice>& params = job.made_by.params;
  if (params.size() > limits::recorded_params ||
      std::ranges::adjacent_find(params, {}, &param_choice::name) != params.end()) {
    throw input_error(
        job.title,
        fmt::format("a param is repeated, or there are more than {}", limits::recorded_params),
        "Give each once, and fix the others in the command");
  }
  const program& watched = job.made_by.watched;
  std::vector<std::string> texts = watched.command;
  texts.push_back(watched.folder);
  for (const auto& [name, value] : watched.environment) texts.push_back(value);
  for (const deck_template& each : job.made_by.templates)
    texts.push_back(read_file(fs::path(watched.folder) / each.from, limits::case_file_bytes));
  const std::string all = join(texts, "\n");
  for (const param_choice& param : params) {
    if (all.find("{" + param.name + "}") != std::string::npos) continue;
    throw input_error(
        job.title,
        fmt::format("the param {} changes nothing, since the program is never given it",
                    quote(param.name)),
        fmt::format("Write {{{}}} in the command, in --env or in a --template", param.name));
  }
}

recording run_program_of(const recording_job& job, const options::record& given,
                         const watched_devices& devices) {
  const console err(stderr);
  std::optional<step_kernel> kernel;
  const program_runner run_at = [&](const param_values& size, std::size_t done,
                                    std::size_t planned) {
    const std::string at = size.empty() ? "" : " at " + describe(size);
    err.line(fmt::format("{}: run {} of {}{}", job.title, done + 1, planned, at));
    recipe_outcome outcome = run_recipe(job.made_by, size, devices, given.verbose, kernel);
    if (!outcome.measured.faults.empty()) {
      for (const std::string& line : outcome.printed) err.line("  | " + line);
      throw input_error(fmt::format(
          "{}{}: {}. {}No case was written.", job.title, at, outcome.measured.faults.front(),
          size.empty() || outcome.interrupted ? ""
                                              : "If that size does not suit the program, give "
                                                "sizes that do, as a list or as 64..512:8. "));
    }
    if (!kernel) kernel = outcome.measured.figures.kernel;
    return std::move(outcome.measured);
  };
  return placed(job.title, [&] { return record_program(job.made_by, run_at); });
}

void report_recording(const measured_run& now, const std::optional<sizing>& before,
                      const recording& made, const console& out) {
  const size_changes changes = size_changes_between(before, now.sizes);
  for (const std::string& line : lines_of(changes, now.name)) out.line(line);
  for (const std::string& remark : notes_on_sizes(now)) out.line("  " + remark);
  if (made.pool_allowance > now.sizes->pool_allowance + 0.01)
    out.line(fmt::format(
        "  warning: these runs call for a pool_allowance of {:g}%, and the case keeps its own",
        100 * made.pool_allowance));
  for (const std::string& note : made.notes) out.line("  note: " + note);
}

void record_one(const recording_job& job, const options::record& given,
                const watched_devices& devices) {
  const recording made = run_program_of(job, given, devices);
  // Load the file again, since someone may have edited it while the program ran.
  const case_document document = case_document::load(job.output, given.force);
  const std::string text = document.with(made, {.name = job.name, .renumbers = given.renumber});
  const measured_run now = predicted_run_of(case_file({job.output, text}).instantiate({}));
  const std::optional<case_spec>& earlier = document.earlier();
  const std::optional<sizing> before = earlier ? measure_sizing(*earlier) : std::nullopt;
  const bool is_unchanged = earlier && earlier->source->text == text;
  if (!is_unchanged) replace_file(job.output, text);

  const console out(stdout);
  const char* verb = earlier ? "changed" : "new";
  out.line(fmt::format("{}  {}  ({}, {}; {} on {})", is_unchanged ? "unchanged" : verb,
                       job.output.string(), count_of(std::ssize(now.sizes->formulas), "array"),
                       is_approximate(now) ? "approximate" : "all exact",
                       count_of(std::ssize(made.facts.sizes), "run"), made.device));
  report_recording(now, before, made, out);
  if (!given.renumber && text != document.with(made, {.name = job.name, .renumbers = true}))
    out.line(
        "  note: arrays that have only moved keep their line numbers; --renumber brings those up "
        "to date");
}

}  // namespace

int record_command(const options::record& given) {
  const device_request request(given.device);
  if (request.wanted == device_request::kind::model)
    throw input_error("--device " + given.device.name, "the model cannot run a program",
                      "Record on a GPU");
  if (position_in_job().value_or(job_position{}).size > 1) {
    throw input_error("record", "it runs inside an MPI job, where it sees only one rank",
                      "Put the launcher after --, as in: record ... -- mpirun -n 4 ./solver");
  }
  const std::vector<recording_job> jobs =
      given.watching.command.empty() ? jobs_from_cases(given) : std::vector{job_from_flags(given)};
  for (const recording_job& job : jobs) {
    check_params(job);
    check_writable("--output", job.output);
    static_cast<void>(case_document::load(job.output, given.force));
  }
  if (jobs.empty()) console(stdout).line("no case there was recorded");
  for (const recording_job& job : jobs)
    record_one(job, given, {request.visible_gpus(), request.model.sizes()});
  return 0;
}

}  // namespace vramledger
