#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "common/base/job_position.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"
#include "report/totals.hpp"

namespace vramledger {
namespace {

using command_function = int (*)(const options&);

// So that a repeatable flag does not swallow the paths after it.
CLI::Option* add_list(CLI::App& app, const char* flag, std::vector<std::string>& values,
                      const char* help) {
  return app.add_option(flag, values, help)->allow_extra_args(false);
}

void add_selection(CLI::App& app, options& given) {
  app.add_option("PATH", given.paths, "Case files or folders (default: cases)");
  add_list(app, "--filter", given.filters, "Only cases with this name, or matching * and ?")
      ->type_name("NAME|GLOB");
  add_list(app, "--set", given.settings,
           "Give a param another value; makes a variant with its own baseline")
      ->type_name("NAME=VALUE");
}

void add_device(CLI::App& app, options& given) {
  app.add_option("--device", given.device, "auto, cuda, cuda:N, model, model:CARD or model:FILE")
      ->capture_default_str();
  add_list(app, "--gpus", given.gpus, "Choose among these GPUs, by ordinal or UUID")
      ->delimiter(',')
      ->type_name("0,2");
}

void add_baselines(CLI::App& app, options& given) {
  app.add_option("--baselines", given.baselines, "The baselines folder (default: baselines)")
      ->each([&given](const std::string&) { given.names_baselines = true; })
      ->type_name("DIR");
}

void add_reports(CLI::App& app, options& given) {
  // Taken at once, so that old reports are known even if a later flag is wrong.
  const auto add = [&](const char* flag, std::string& file, const char* help) {
    app.add_option(flag, file, help)->type_name("FILE")->trigger_on_parse();
  };
  add("--json", given.reports.json,
      "Write the result file; in all four, - is stdout and {rank} is replaced");
  add("--junit", given.reports.junit, "Write JUnit XML");
  add("--markdown", given.reports.markdown, "Write Markdown for a pull request or job summary");
  add("--html", given.reports.html, "Write one self-contained page");
  add_baselines(app, given);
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

void add_measuring(CLI::App& app, options& given) {
  add_device(app, given);
  add_reports(app, given);
  app.add_flag("--strict", given.strict,
               "For GPU runners: require a GPU and its baselines, and allow no skip");
  app.add_flag("--allow-managed", given.allow_managed,
               "Let scripts use managed memory on a real GPU");
  app.add_flag("-v,--verbose", given.verbose,
               "Log each operation of a script, and show whole call stacks");
  app.add_option("--ranks-without-gpu",
                 "These ranks of a job are meant to use no GPU; an update remembers them")
      ->each(
          [&given](const std::string& text) { add_ranks(text, given.approval.ranks_without_gpu); })
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->delimiter(',')
      ->type_name("0,8-15");
  app.add_flag("--ctest", given.ctest, "Also print measurements for CDash");
  // For the CMake functions.
  app.add_option("--ctest-cards", given.turn.cards_file)->group("");
  app.add_option("--ctest-slots", given.turn.slots)->group("");
  app.add_option("--ctest-gpus", given.turn.cards)->check(CLI::PositiveNumber)->group("");
}

void add_approval(CLI::App& app, options& given) {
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

// How a program is run, and how its steps and lines are found.
void add_watching(CLI::App& app, exec_flags& flags) {
  app.add_option("--step,--step-range", flags.step.range,
                 "The NVTX range that is one step; may hold * and ? (default: find the step)")
      ->type_name("RANGE");
  app.add_option("--step-kernel", flags.step.kernel, "A kernel that runs once a step")
      ->type_name("GLOB");
  app.add_flag("--no-step", flags.step.none, "The program has no loop");
  add_list(app, "--wrapper", flags.wrappers,
           "A function that allocates for its callers: name their lines")
      ->type_name("GLOB");
  add_list(app, "--opaque-pool", flags.opaque_pools,
           "Accept that this allocator reports no blocks, which is otherwise exit 3")
      ->type_name("NAME");
  app.add_option_function<double>(
         "--timeout", [&flags](double seconds) { flags.timeout = seconds; },
         "End it and its children after this long")
      ->type_name("SECONDS");
  add_list(app, "--env", flags.environment, "Set a variable for the program")
      ->type_name("NAME=VALUE");
  app.add_option("--cwd", flags.folder, "Run it in this folder")->type_name("DIR");
}

void add_recording(CLI::App& app, options& given) {
  app.add_option(
      "CASE", given.paths,
      "Recorded cases, or folders of them, to record again. A new one takes its program after --");
  app.add_option("--name", given.exec.name, "Names the case");
  app.add_option("-o,--output", given.record.output, "The case file (default: cases/NAME.json)")
      ->type_name("FILE");
  add_list(app, "--param", given.record.params,
           "Up to three sizes to vary, each of which replaces {NAME}")
      ->type_name("NAME=LEAST..MOST[:STRIDE]|NAME=A,B,C");
  add_list(app, "--template", given.record.templates,
           "For each run, write the input file TO from FROM, with {NAME} replaced")
      ->type_name("FROM:TO");
  add_watching(app, given.exec);
  add_device(app, given);
  app.add_flag("--force", given.record.force, "Overwrite a file whose edits would be lost");
  app.add_flag("--renumber", given.record.renumbers,
               "Bring the line numbers of unchanged arrays up to date too");
  app.add_flag("-v,--verbose", given.verbose, "Show what the program prints");
}

void add_program(CLI::App& app, exec_flags& flags) {
  app.add_option("--name", flags.name, "Names the baseline")->required();
  app.add_option("--description", flags.description, "Shown in reports");
  add_watching(app, flags);
  add_list(app, "--input", flags.inputs,
           "A file that the program reads; a change to it is a changed workload")
      ->type_name("FILE");
  add_list(app, "--ignore-argument", flags.ignored_arguments,
           "An argument that may differ from the baseline's, such as '--seed=*'")
      ->type_name("GLOB");
  app.add_option_function<std::int64_t>(
      "--steps", [&flags](std::int64_t count) { flags.steps = count; },
      "The fewest steps that make a run");
  app.add_option_function<std::int64_t>(
      "--warmup", [&flags](std::int64_t count) { flags.warmup = count; },
      "Steps that growth leaves out (default: a quarter)");
  app.add_option("--counted", flags.counted, "The code's own estimate")->type_name("SIZE");
  app.add_option("--counted-at", flags.counted_at,
                 "The level that it is compared with: setup, steady or peak");
  app.add_option("--budget", flags.budget, "The most that it may hold, context included")
      ->type_name("SIZE");
  add_list(app, "--tolerance", flags.tolerances,
           "GAUGE=2%, GAUGE=SIZE or GAUGE=off; with no GAUGE=, for all that count bytes");
  add_list(app, "--suppress", flags.suppress,
           "Leave out blocks: range:GLOB, library:GLOB or function:GLOB");
  app.add_option("--expect", flags.expect, "A planted defect: pass only if this finding is raised")
      ->type_name("CHECK[:RANGE]");
  app.add_option("--against", flags.against, "Judge the planted defect by this case's baseline")
      ->needs("--expect");
  app.add_flag("--update", flags.update, "Store the baseline");
  app.add_flag("--skip-without-gpu", flags.skip_without_gpu,
               "With --device auto and no GPU, exit 77 and don't run it");
  app.add_option("PROGRAM", flags.command, "After --, the program and its arguments");
}

void add_listing(CLI::App& app, options& given) {
  app.add_option_function<std::string>(
         "--json", [&given](const std::string& file) { given.listing = file; },
         "As JSON, to this file or to standard output")
      ->expected(0, 1)
      ->type_name("[FILE]");
}

void define_commands(CLI::App& app, options& given, command_function& chosen) {
  const auto add = [&](const char* name, const char* help, command_function action,
                       const std::string& examples) -> CLI::App& {
    return *app.add_subcommand(name, help)
                ->footer("Examples:\n" + examples)
                ->callback([&chosen, action] { chosen = action; });
  };
  CLI::App& run = add("run", "Judge case files against their baselines", run_command,
                      "  vramledger run\n  vramledger run cases/heat.json --device cuda --strict "
                      "--json result.json");
  add_selection(run, given);
  add_measuring(run, given);

  CLI::App& update =
      add("update", "Store baselines and show what changed", update_baselines_command,
          "  vramledger update cases/heat.json\n  vramledger update --from result.json "
          "--accept-debt=growth:step/halo --reason 'fixed in 2.1'");
  add_selection(update, given);
  add_measuring(update, given);
  add_approval(update, given);
  update.add_option("--from", given.from, "Take the figures from result files; needs no GPU")
      ->type_name("RESULT.json");
  update.add_flag("--prune", given.prune, "Delete the baselines of cases that are not in PATH");

  CLI::App& exec =
      add("exec", "Watch an unmodified program and judge it", exec_command,
          "  vramledger exec --name solver --update -- ./solver input.nml\n"
          "  vramledger exec --name solver --step TIMESTEP -- mpirun -n 4 ./solver input.nml");
  add_program(exec, given.exec);
  add_measuring(exec, given);
  add_approval(exec, given);

  add_recording(
      add("record", "Turn a program into a case, from runs at small sizes", record_command,
          "  vramledger record --name clover --param n=64..512 -- ./clover --cells {n}\n"
          "  vramledger record cases/clover.json"),
      given);

  CLI::App& fit = add("fit", "Find the largest value of a param that fits a card, on the model",
                      fit_command, "  vramledger fit cases/heat.json --param n --memory 80GB");
  fit.add_option("CASE", given.paths, "A script's case file")->required()->expected(1);
  fit.add_option("--param", given.param, "The param to raise")->required();
  fit.add_option("--memory", given.memory,
                 "What the card has free (default: all of the model's card)")
      ->type_name("SIZE");
  fit.add_option("--margin", given.margin, "Kept free: a percentage or a size")
      ->capture_default_str();
  fit.add_option("--device", given.device, "model, model:CARD or model:FILE");
  add_list(fit, "--set", given.settings, "Fix another param")->type_name("NAME=VALUE");

  CLI::App& report = add("report", "Merge and render stored results; exits with their verdict",
                         report_command, "  vramledger report results/*.json --html report.html");
  report.add_option("RESULT", given.paths, "Result files, or folders of them")->required();
  add_reports(report, given);
  report.add_flag("-v,--verbose", given.verbose, "Show whole call stacks");

  add("diff", "Show how two results, two baselines or two cases differ", diff_command,
      "  vramledger diff main.json branch.json")
      .add_option("FILES", given.paths, "OLD.json NEW.json")
      ->required()
      ->expected(2);

  CLI::App& history =
      add("history", "Show how baselines have moved over the commits, from git", history_command,
          "  vramledger history\n  vramledger history heat --html history.html");
  history.add_option("CASE", given.filters, "Names, globs or case files (default: all)");
  history.add_option("--html", given.reports.html, "Write a page with charts; - is stdout")
      ->type_name("FILE");
  add_baselines(history, given);

  CLI::App& list = add("list", "List the cases, one on each line", list_command,
                       "  vramledger list cases --filter 'flow*'");
  add_selection(list, given);
  add_listing(list, given);
  list.add_flag("-v,--verbose", given.verbose, "With their files and descriptions");

  CLI::App& devices = add("devices", "List the GPUs, fastest first", devices_command,
                          "  vramledger devices --json");
  add_listing(devices, given);
  devices.add_option("--ctest-resources", given.output, "Write a resource file for ctest -j")
      ->type_name("FILE");

  CLI::App& calibrate =
      add("calibrate", "Measure a card and write its model profile", calibrate_command,
          "  vramledger calibrate --output a100.json\n  vramledger run --device model:a100.json");
  add_device(calibrate, given);
  calibrate
      .add_option("-o,--output,--json", given.output, "The profile file (default: standard output)")
      ->type_name("FILE");
  calibrate.add_option("--name", given.profile_name,
                       "Its baselines go under model-NAME (default: from the card)");

  CLI::App& script = *add("ctest-script", "", ctest_script_command, "").group("");
  script.add_option("PATH", given.paths);
  script.add_option("--prefix", given.test_prefix);
  script.add_option("--results", given.results_folder);
  script.add_option("--resources", given.output);
  script.add_option("--asks-ctest", given.asks_ctest_for_gpus);
  script.add_option("--fixture", given.resource_fixture);
  add_list(script, "--flag", given.test_flags, "");

  CLI::App& worker = *add("worker", "", worker_command, "").group("");
  add_selection(worker, given);
  add_measuring(worker, given);
}

// Inside a launcher no rank sees the others, so each would store that it has none, and then pass.
void require_a_rank_with_gpu(const options& given) {
  const int size = position_in_job().value_or(job_position{}).size;
  const std::set<std::int64_t>& named = given.approval.ranks_without_gpu;
  if (size == 0 || std::distance(named.begin(), named.lower_bound(size)) < size) return;
  throw input_error("--ranks-without-gpu", "this names every rank, so nothing would be measured",
                    "Leave out those that use a GPU");
}

int run_as_a_test(command_function chosen, options& given) {
  const gpu_turn turn(given.turn);
  if (!turn.shortage().empty()) {
    console(stderr).line((given.strict ? "UNKNOWN  --strict allows no skip, but " : "SKIP  ") +
                         turn.shortage());
    return exit_code_of(given.strict ? verdict::unknown : verdict::skip);
  }
  // The target vramledger-update sets this, so that tests store with all that CTest gives them.
  if (environment("VRAMLEDGER_CTEST_UPDATE") != "1") return chosen(given);
  given.exec.update = chosen == exec_command;
  return chosen == run_command ? update_baselines_command(given) : chosen(given);
}

}  // namespace

int run_command_line(int count, char** words, const char* version) {
  options given;
  command_function chosen = nullptr;
  CLI::App app(
      "The memory test of a GPU code: fails CI when device memory passes a stored baseline.",
      "vramledger");
  app.set_version_flag("--version", version);
  app.require_subcommand(0, 1);  // with 1, CLI11 does not name an unknown command
  app.footer(
      "Examples:\n"
      "  vramledger update cases/heat.json      store a baseline\n"
      "  vramledger run                         judge every case in cases/\n"
      "  vramledger exec --name solver -- ./solver\n"
      "  vramledger record --name solver --param n=64..512 -- ./solver {n}\n\n"
      "Exit codes: 0 pass, 1 fail, 2 bad input, 3 could not be judged, 77 all skipped.");
  define_commands(app, given, chosen);

  // What follows "--" is the program's, and CLI11 would read "[a,b]" in it as a list.
  given.arguments.assign(words + 1, words + count);
  const bool takes_program =
      count > 1 && (given.arguments[0] == "exec" || given.arguments[0] == "record");
  const auto separator = takes_program
                             ? std::find(given.arguments.begin(), given.arguments.end(), "--")
                             : given.arguments.end();
  try {
    app.parse(static_cast<int>(1 + (separator - given.arguments.begin())), words);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
    // The result file may be among the inputs, which are not known here.
    const bool reads_results =
        app.got_subcommand("report") || app.get_subcommand("update")->count("--from") > 0;
    retire_old_reports(given, {reads_results ? given.reports.json : ""});
    return bad_input;
  }
  if (chosen == nullptr) {
    std::fputs(app.help().c_str(), stderr);
    return bad_input;
  }
  if (separator != given.arguments.end())
    given.exec.command.insert(given.exec.command.end(), separator + 1, given.arguments.end());
  given.approval.accept_all_debt =
      std::erase(given.approval.accepted_debt, "true") > 0;  // CLI11's value for a bare flag
  if (!given.names_baselines) given.baselines = baselines_from_here();
  if (chosen != history_command)
    retire_old_reports(given, chosen == report_command ? given.paths : given.from);
  check_outputs(given);
  require_a_rank_with_gpu(given);
  return given.ctest ? run_as_a_test(chosen, given) : chosen(given);
}

}  // namespace vramledger
