#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>
#include <map>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "common/base/job_position.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"
#include "report/totals.hpp"

namespace vramledger {
namespace {

// Only the struct of the chosen command is filled in.
struct all_options {
  options::profile profile;
  options::run run;
  options::update update;
  options::exec exec;
  options::record record;
  options::fit fit;
  options::report report;
  options::diff diff;
  options::history history;
  options::list list;
  options::devices devices;
  options::calibrate calibrate;
  options::ctest_script ctest_script;
  options::worker worker;
};

using command_function = std::function<int()>;

// A flag that may be repeated. It takes one value each time, so that it does not swallow the paths
// after it.
CLI::Option* add_list(CLI::App& app, const char* flag, std::vector<std::string>& values,
                      const char* help) {
  return app.add_option(flag, values, help)->allow_extra_args(false);
}

void add_selection(CLI::App& app, options::selection& given) {
  app.add_option("PATH", given.paths, "Case files or folders (default: cases)");
  add_list(app, "--filter", given.filters, "Only cases with this name, or matching * and ?")
      ->type_name("NAME|GLOB");
  add_list(app, "--set", given.settings,
           "Give a param another value; makes a variant with its own baseline")
      ->type_name("NAME=VALUE");
}

void add_device(CLI::App& app, options::device& given) {
  app.add_option("--device", given.name, "auto, cuda, cuda:N, model, model:CARD or model:FILE")
      ->capture_default_str();
  add_list(app, "--gpus", given.gpus, "Choose among these GPUs, by ordinal or UUID")
      ->delimiter(',')
      ->type_name("0,2");
}

void add_baselines(CLI::App& app, options::baselines& given) {
  given.folder = baselines_from_here();
  app.add_option("--baselines", given.folder, "The baselines folder (default: baselines)")
      ->each([&given](const std::string&) { given.was_given = true; })
      ->type_name("DIR");
}

// It is stored as soon as it is parsed, so that an old report can be invalidated even if a later
// flag is wrong.
void add_report(CLI::App& app, const char* flag, std::string& file, const char* help) {
  app.add_option(flag, file, help)->type_name("FILE")->trigger_on_parse();
}

void add_reports_of_sizes(CLI::App& app, options::outputs& given) {
  add_report(app, "--json", given.json,
             "Write the result file; in all reports, - is stdout and {rank} is replaced");
  add_report(app, "--html", given.html, "Write one self-contained page");
  add_report(app, "--pprof", given.pprof,
             "Write the peak and what is left, for pprof, Perfetto or speedscope");
}

void add_reports(CLI::App& app, options::outputs& given) {
  add_reports_of_sizes(app, given);
  add_report(app, "--junit", given.junit, "Write JUnit XML");
  add_report(app, "--markdown", given.markdown, "Write Markdown for a pull request or job summary");
}

// "2" or "8-15".
void add_ranks(const std::string& text, std::set<std::int64_t>& ranks) {
  constexpr int most_ranks = 1'000'000;
  const std::vector<std::string> ends = split(text, '-');
  const std::optional<int> first = parse_index(ends.front());
  const std::optional<int> last = parse_index(ends.back());
  if (ends.size() > 2 || !first || !last || *first > *last || *last >= most_ranks) {
    throw CLI::ValidationError(
        "--ranks-without-gpu",
        quote(text) + " names no ranks. Write them as in 0,8-15, each under a million");
  }
  for (int rank = *first; rank <= *last; ++rank) ranks.insert(rank);
}

void add_measuring(CLI::App& app, options::measuring& given) {
  add_device(app, given.device);
  add_reports(app, given.outputs);
  add_baselines(app, given.baselines);
  app.add_flag("--strict", given.strict,
               "For GPU runners: require a GPU and its baselines, and allow no skip");
  app.add_flag("--allow-managed", given.allow_managed,
               "Let scripts use managed memory on a real GPU");
  app.add_flag("-v,--verbose", given.outputs.verbose,
               "Log each operation of a script, and show whole call stacks");
  app.add_option("--ranks-without-gpu",
                 "These ranks of a job are meant to use no GPU; an update remembers them")
      ->each([&given](const std::string& text) { add_ranks(text, given.ranks_without_gpu); })
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->delimiter(',')
      ->type_name("0,8-15");
  app.add_flag("--ctest", given.outputs.ctest, "Also print measurements for CDash");
  // For the CMake functions.
  app.add_option("--ctest-cards", given.ctest_gpus.cards_file)->group("");
  app.add_option("--ctest-slots", given.ctest_gpus.slots)->group("");
  app.add_option("--ctest-gpus", given.ctest_gpus.cards)->check(CLI::PositiveNumber)->group("");
}

void add_storing(CLI::App& app, options::storing& given) {
  app.add_flag("--accept-debt", given.approval.accepted_debt,
               "Store a run that leaks or drifts; =CHECK:RANGE accepts only that finding");
  app.add_option("--reason", given.approval.reason, "Stored with the accepted debt");
  app.add_option_function<std::string>(
         "--only", [&given](const std::string&) { given.approval.only_measured = true; },
         "Leave the exact figures as they are")
      ->check(CLI::IsMember({"measured"}));
  app.add_option("--runs", given.runs, "Run programs N times and store the spread")
      ->check(CLI::Range(1, 1000))
      ->type_name("N");
  app.add_flag("--dry-run", given.dry_run, "Show what would change, and write no baseline");
}

void add_watching(CLI::App& app, options::watching& given) {
  app.add_option("--step", given.step.range,
                 "The NVTX range that is one step; may hold * and ? (default: find the step)")
      ->type_name("RANGE");
  app.add_option("--step-kernel", given.step.kernel, "A kernel that runs once a step")
      ->type_name("GLOB");
  app.add_flag("--no-step", given.step.none, "The program has no loop");
  add_list(app, "--wrapper", given.wrappers,
           "A function that allocates for its callers: name their lines")
      ->type_name("GLOB");
  add_list(app, "--opaque-pool", given.opaque_pools,
           "Do not look inside this allocator, and accept that. A blind one is otherwise exit 3")
      ->type_name("NAME");
  app.add_option_function<double>(
         "--timeout", [&given](double seconds) { given.timeout = seconds; },
         "End it and its children after this long")
      ->type_name("SECONDS");
  add_list(app, "--env", given.environment, "Set a variable for the program")
      ->type_name("NAME=VALUE");
  app.add_option("--cwd", given.folder, "Run it in this folder")->type_name("DIR");
}

void add_profiling(CLI::App& app, options::profile& given) {
  add_reports_of_sizes(app, given.outputs);
  app.add_flag("-v,--verbose", given.outputs.verbose, "Show more owners, with whole call stacks");
  add_watching(app, given.watching);
  add_device(app, given.device);
  app.add_option("PROGRAM", given.watching.command, "After --, the program and its arguments");
}

void add_recording(CLI::App& app, options::record& given) {
  app.add_option(
      "CASE", given.cases,
      "Recorded cases, or folders of them, to record again. A new one takes its program after --");
  app.add_option("--name", given.name, "Names the case");
  app.add_option("-o,--output", given.output, "The case file (default: cases/NAME.json)")
      ->type_name("FILE");
  add_list(app, "--param", given.params, "Up to three sizes to vary, each of which replaces {NAME}")
      ->type_name("NAME=LEAST..MOST[:STRIDE]|NAME=A,B,C");
  add_list(app, "--template", given.templates,
           "For each run, write the input file TO from FROM, with {NAME} replaced")
      ->type_name("FROM:TO");
  add_watching(app, given.watching);
  add_device(app, given.device);
  app.add_flag("--force", given.force, "Overwrite a file whose edits would be lost");
  app.add_flag("--renumber", given.renumber,
               "Bring the line numbers of unchanged arrays up to date too");
  app.add_flag("-v,--verbose", given.verbose, "Show what the program prints");
}

void add_program(CLI::App& app, options::exec& given) {
  app.add_option("--name", given.name, "Names the baseline")->required();
  app.add_option("--description", given.description, "Shown in reports");
  add_watching(app, given.watching);
  add_list(app, "--input", given.inputs,
           "A file that the program reads; a change to it is a changed workload")
      ->type_name("FILE");
  add_list(app, "--ignore-argument", given.ignored_arguments,
           "An argument that may differ from the baseline's, such as '--seed=*'")
      ->type_name("GLOB");
  app.add_option_function<std::int64_t>(
      "--steps", [&given](std::int64_t count) { given.steps = count; },
      "The fewest steps that make a run");
  app.add_option_function<std::int64_t>(
      "--warmup", [&given](std::int64_t count) { given.warmup = count; },
      "The first steps, which may allocate without counting as a leak");
  app.add_option("--counted", given.counted, "The code's own estimate")->type_name("SIZE");
  app.add_option("--counted-at", given.counted_at,
                 "The level that it is compared with: setup, steady or peak");
  app.add_option("--budget", given.budget, "The most that it may hold, context included")
      ->type_name("SIZE");
  add_list(app, "--tolerance", given.tolerances,
           "GAUGE=2%, GAUGE=SIZE or GAUGE=off; with no GAUGE=, for all that count bytes");
  add_list(app, "--suppress", given.suppress,
           "Leave out blocks: range:GLOB, library:GLOB or function:GLOB");
  app.add_option("--expect", given.expect, "A planted defect: pass only if this finding is raised")
      ->type_name("CHECK[:RANGE]");
  app.add_option("--against", given.against, "Judge the planted defect by this case's baseline")
      ->needs("--expect");
  app.add_flag("--update", given.update, "Store the baseline");
  app.add_flag("--skip-without-gpu", given.skip_without_gpu,
               "With --device auto and no GPU, exit 77 and don't run it");
  app.add_option("PROGRAM", given.watching.command, "After --, the program and its arguments");
}

void add_fitting(CLI::App& app, options::fit& given) {
  app.add_option("CASE", given.file, "A script's case file")->required();
  app.add_option("--param", given.param, "The param to raise")->required();
  app.add_option("--memory", given.memory,
                 "What the card has free (default: all of the model's card)")
      ->type_name("SIZE");
  app.add_option("--margin", given.margin, "Kept free: a percentage or a size")
      ->capture_default_str();
  app.add_option("--device", given.device.name, "model, model:CARD or model:FILE");
  add_list(app, "--set", given.settings, "Fix another param")->type_name("NAME=VALUE");
}

void add_listing(CLI::App& app, std::optional<std::string>& json_file) {
  app.add_option_function<std::string>(
         "--json", [&json_file](const std::string& file) { json_file = file; },
         "As JSON, to this file or to standard output")
      ->expected(0, 1)
      ->type_name("[FILE]");
}

// Inside a launcher no rank sees the others. Each would store that it has no GPU, and then pass.
void require_a_rank_with_gpu(const std::set<std::int64_t>& without_gpu) {
  const int size = position_in_job().value_or(job_position{}).size;
  if (size == 0 || std::distance(without_gpu.begin(), without_gpu.lower_bound(size)) < size) return;
  throw input_error("--ranks-without-gpu", "this names every rank, so nothing would be measured",
                    "Leave out those that use a GPU");
}

// The target vramledger-update sets this variable and runs the tests, so that each baseline is
// stored with the GPUs and the environment that CTest gives its test.
bool is_update_under_ctest(const options::measuring& given) {
  return given.outputs.ctest && environment("VRAMLEDGER_CTEST_UPDATE") == "1";
}

// Runs run, update or exec, after the checks that they share. Under CTest it first waits for GPUs.
int start_measuring(const options::measuring& given, const stored_inputs& results_to_read,
                    const command_function& command) {
  invalidate_old_reports(given.outputs, results_to_read);
  check_outputs(given.outputs);
  require_a_rank_with_gpu(given.ranks_without_gpu);
  if (!given.outputs.ctest) return command();
  const gpu_reservation gpus(given.ctest_gpus);
  if (gpus.shortage().empty()) return command();
  console(stderr).line((given.strict ? "UNKNOWN  --strict allows no skip, but " : "SKIP  ") +
                       gpus.shortage());
  return exit_code_of(given.strict ? verdict::unknown : verdict::skip);
}

int start_run(const options::run& given) {
  return start_measuring(given.measuring, {}, [&] {
    if (!is_update_under_ctest(given.measuring)) return run_command(given);
    return update_baselines_command({.selection = given.selection, .measuring = given.measuring});
  });
}

int start_update(const options::update& given) {
  return start_measuring(given.measuring, given.from,
                         [&] { return update_baselines_command(given); });
}

int start_exec(options::exec given) {
  if (is_update_under_ctest(given.measuring)) given.update = true;
  return start_measuring(given.measuring, {}, [&] { return exec_command(given); });
}

void define_commands(CLI::App& app, all_options& given, command_function& chosen) {
  // Parsing only chooses the command. It runs later, outside CLI11's handling of errors.
  const auto add = [&](const char* name, const char* help, auto* command, const auto& its_options,
                       const std::string& examples) -> CLI::App& {
    return *app.add_subcommand(name, help)
                ->footer("Examples:\n" + examples)
                ->callback([&chosen, &its_options, command] {
                  chosen = [&its_options, command] { return command(its_options); };
                });
  };
  CLI::App& profile = add("profile", "Show what fills the card; exits with the program's code",
                          profile_command, given.profile,
                          "  vramledger profile -- python3 train.py\n  vramledger profile --html "
                          "memory.html -- ./solver input.nml");
  add_profiling(profile, given.profile);

  CLI::App& run = add("run", "Judge case files against their baselines", start_run, given.run,
                      "  vramledger run\n  vramledger run cases/heat.json --device cuda --strict "
                      "--json result.json");
  add_selection(run, given.run.selection);
  add_measuring(run, given.run.measuring);

  CLI::App& update =
      add("update", "Store baselines and show what changed", start_update, given.update,
          "  vramledger update cases/heat.json\n  vramledger update --from result.json "
          "--accept-debt=growth:step/halo --reason 'fixed in 2.1'");
  add_selection(update, given.update.selection);
  add_measuring(update, given.update.measuring);
  add_storing(update, given.update.storing);
  update
      .add_option("--from", given.update.from, "Take the figures from result files; needs no GPU")
      ->type_name("RESULT.json");
  update.add_flag("--prune", given.update.prune,
                  "Delete the baselines of cases that are not in PATH");

  CLI::App& exec =
      add("exec", "Watch an unmodified program and judge it", start_exec, given.exec,
          "  vramledger exec --name solver --update -- ./solver input.nml\n"
          "  vramledger exec --name solver --step TIMESTEP -- mpirun -n 4 ./solver input.nml");
  add_program(exec, given.exec);
  add_measuring(exec, given.exec.measuring);
  add_storing(exec, given.exec.storing);

  CLI::App& record =
      add("record", "Turn a program into a case, from runs at small sizes", record_command,
          given.record,
          "  vramledger record --name clover --param n=64..512 -- ./clover --cells {n}\n"
          "  vramledger record cases/clover.json");
  add_recording(record, given.record);

  CLI::App& fit =
      add("fit", "Find the largest value of a param that fits a card, on the model", fit_command,
          given.fit, "  vramledger fit cases/heat.json --param n --memory 80GB");
  add_fitting(fit, given.fit);

  CLI::App& report =
      add("report", "Merge and render stored results; exits with their verdict", report_command,
          given.report, "  vramledger report results/*.json --html report.html");
  report.add_option("RESULT", given.report.results, "Result files, or folders of them")->required();
  add_reports(report, given.report.outputs);
  add_baselines(report, given.report.baselines);
  report.add_flag("-v,--verbose", given.report.outputs.verbose, "Show whole call stacks");

  CLI::App& diff = add("diff", "Show how two results, two baselines or two cases differ",
                       diff_command, given.diff, "  vramledger diff main.json branch.json");
  diff.add_option("FILES", given.diff.files, "OLD.json NEW.json")->required()->expected(2);

  CLI::App& history =
      add("history", "Show how baselines have moved over the commits, from git", history_command,
          given.history, "  vramledger history\n  vramledger history heat --html history.html");
  history.add_option("CASE", given.history.cases, "Names, globs or case files (default: all)");
  history.add_option("--html", given.history.html, "Write a page with charts; - is stdout")
      ->type_name("FILE");
  add_baselines(history, given.history.baselines);

  CLI::App& list = add("list", "List the cases, one on each line", list_command, given.list,
                       "  vramledger list cases --filter 'flow*'");
  add_selection(list, given.list.selection);
  add_listing(list, given.list.json);
  list.add_flag("-v,--verbose", given.list.verbose, "With their files and descriptions");

  CLI::App& devices = add("devices", "List the GPUs, fastest first", devices_command, given.devices,
                          "  vramledger devices --json");
  add_listing(devices, given.devices.json);
  devices
      .add_option("--ctest-resources", given.devices.ctest_resources,
                  "Write a resource file for ctest -j")
      ->type_name("FILE");

  CLI::App& calibrate = add(
      "calibrate", "Measure a card and write its model profile", calibrate_command, given.calibrate,
      "  vramledger calibrate --output a100.json\n  vramledger run --device model:a100.json");
  add_device(calibrate, given.calibrate.device);
  calibrate
      .add_option("-o,--output", given.calibrate.output,
                  "The profile file (default: standard output)")
      ->type_name("FILE");
  calibrate.add_option("--name", given.calibrate.name,
                       "Its baselines go under model-NAME (default: from the card)");

  // An empty group hides a command from the help.
  CLI::App& ctest =
      *add("ctest-script", "", ctest_script_command, given.ctest_script, "").group("");
  ctest.add_option("PATH", given.ctest_script.paths);
  ctest.add_option("--prefix", given.ctest_script.prefix);
  ctest.add_option("--results", given.ctest_script.results_folder);
  ctest.add_option("--resources", given.ctest_script.resource_file);
  ctest.add_option("--asks-ctest", given.ctest_script.asks_ctest_for_gpus);
  ctest.add_option("--fixture", given.ctest_script.resource_fixture);
  add_list(ctest, "--flag", given.ctest_script.test_flags, "");

  CLI::App& worker = *add("worker", "", worker_command, given.worker, "").group("");
  worker.add_option("FOLDER", given.worker.folder)->required();
  add_device(worker, given.worker.device);
  add_list(worker, "--set", given.worker.settings, "");
  worker.add_flag("--verbose", given.worker.verbose);
}

// A command line with an error must not leave an earlier run's reports either.
void invalidate_after_bad_usage(const CLI::App& app, const all_options& given) {
  invalidate_old_reports(given.run.measuring.outputs, {});
  invalidate_old_reports(given.exec.measuring.outputs, {});
  invalidate_old_reports(given.profile.outputs, {});
  // These two may be given their own result file to read. Parsing stopped before their inputs were
  // known, so that file is spared.
  invalidate_old_reports(given.report.outputs, {given.report.outputs.json});
  const options::outputs& of_update = given.update.measuring.outputs;
  const bool reads_results = app.get_subcommand("update")->count("--from") > 0;
  invalidate_old_reports(of_update,
                         reads_results ? stored_inputs{of_update.json} : stored_inputs{});
}

// CLI11 gives the value "true" to a flag that has none.
void take_bare_accept_debt(approval_options& approval) {
  approval.accept_all_debt = std::erase(approval.accepted_debt, "true") > 0;
}

}  // namespace

int run_command_line(int count, char** words, const char* version) {
  all_options given;
  command_function chosen;
  CLI::App app(
      "The memory test of a GPU code: fails CI when device memory passes a stored baseline.",
      "vramledger");
  app.set_version_flag("--version", version);
  app.require_subcommand(0, 1);  // with 1, CLI11 does not name an unknown command
  app.footer(
      "Examples:\n"
      "  vramledger profile -- ./solver         show what fills the card\n"
      "  vramledger update cases/heat.json      store a baseline\n"
      "  vramledger run                         judge every case in cases/\n"
      "  vramledger exec --name solver -- ./solver\n"
      "  vramledger record --name solver --param n=64..512 -- ./solver {n}\n\n"
      "Exit codes: 0 pass, 1 fail, 2 bad input, 3 could not be judged, 77 all skipped.");
  define_commands(app, given, chosen);

  // What follows "--" belongs to the program. CLI11 must not see it, or it would read "[a,b]" as a
  // list.
  const std::vector<std::string> arguments(words + 1, words + count);
  const std::map<std::string, options::watching*> watching{{"exec", &given.exec.watching},
                                                           {"profile", &given.profile.watching},
                                                           {"record", &given.record.watching}};
  const bool takes_a_program = count > 1 && watching.contains(arguments[0]);
  const auto separator = takes_a_program ? std::ranges::find(arguments, "--") : arguments.end();
  try {
    app.parse(static_cast<int>(1 + (separator - arguments.begin())), words);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
    invalidate_after_bad_usage(app, given);
    return bad_input;
  }
  if (!chosen) {
    std::fputs(app.help().c_str(), stderr);
    return bad_input;
  }
  if (separator != arguments.end()) {
    std::vector<std::string>& command = watching.at(arguments[0])->command;
    command.insert(command.end(), separator + 1, arguments.end());
  }
  given.exec.arguments = arguments;
  take_bare_accept_debt(given.update.storing.approval);
  take_bare_accept_debt(given.exec.storing.approval);
  return chosen();
}

}  // namespace vramledger
