#include "cli/flags.hpp"

#include "cli/selection.hpp"
#include "common/base/job_position.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

// A flag that may be repeated. It takes one value each time, so that it does not swallow the paths
// after it.
CLI::Option* add_list(CLI::App& app, const char* flag, std::vector<std::string>& values,
                      const char* help) {
  return app.add_option(flag, values, help)->allow_extra_args(false);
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

void add_gating(CLI::App& app, options::measuring& given) {
  add_reports(app, given.outputs);
  add_baselines(app, given.baselines);
  app.add_flag("--strict", given.strict,
               "For GPU runners: require a GPU and its baselines, and allow no skip");
}

void add_wrappers_and_pools(CLI::App& app, options::watching& given) {
  add_list(app, "--wrapper", given.wrappers,
           "A function that allocates for its callers: name their lines")
      ->type_name("GLOB");
  add_list(app, "--opaque-pool", given.opaque_pools,
           "Do not look inside this allocator, and accept that. A blind one is otherwise exit 3")
      ->type_name("NAME");
}

void add_watching(CLI::App& app, options::watching& given) {
  app.add_option("--step", given.step.range,
                 "The NVTX range that is one step; may hold * and ? (default: find the step)")
      ->type_name("RANGE");
  app.add_option("--step-kernel", given.step.kernel, "A kernel that runs once a step")
      ->type_name("GLOB");
  app.add_flag("--no-step", given.step.none, "The program has no loop");
  add_wrappers_and_pools(app, given);
  app.add_option_function<double>(
         "--timeout", [&given](double seconds) { given.timeout = seconds; },
         "End it and its children after this long")
      ->type_name("SECONDS");
  add_list(app, "--env", given.environment, "Set a variable for the program")
      ->type_name("NAME=VALUE");
  app.add_option("--cwd", given.folder, "Run it in this folder")->type_name("DIR");
}

void add_judging(CLI::App& app, options::judging& given) {
  add_list(app, "--ignore-argument", given.ignored_arguments,
           "An argument that may differ from the baseline's, such as '--seed=*'")
      ->type_name("GLOB");
  app.add_option("--budget", given.budget, "The most that it may hold, context included")
      ->type_name("SIZE");
  add_list(app, "--tolerance", given.tolerances,
           "GAUGE=2%, GAUGE=SIZE or GAUGE=off; with no GAUGE=, for all that count bytes");
  add_list(app, "--suppress", given.suppress,
           "Leave out blocks: range:GLOB, library:GLOB, function:GLOB or line:FILE:NUMBER");
}

}  // namespace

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

void add_reports(CLI::App& app, options::outputs& given) {
  add_reports_of_sizes(app, given);
  add_report(app, "--junit", given.junit, "Write JUnit XML");
  add_report(app, "--markdown", given.markdown, "Write Markdown for a pull request or job summary");
}

void add_measuring(CLI::App& app, options::measuring& given) {
  add_device(app, given.device);
  add_gating(app, given);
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

// CTest has a --verbose of its own.
void add_suite(CLI::App& app, options::ctest& given) {
  app.add_flag("--update", given.update, "Store the baselines");
  app.add_flag("--allow-new", given.allows_new,
               "Pass a test that has no baseline and does not leak, if others have theirs");
  add_gating(app, given.measuring);
  app.add_flag("-v", given.measuring.outputs.verbose, "Show whole call stacks");
  add_storing(app, given.storing);
  add_judging(app, given.judging);
  add_wrappers_and_pools(app, given.watching);
}

void add_program(CLI::App& app, options::exec& given) {
  app.add_option("--name", given.name, "Names the baseline")->required();
  app.add_option("--description", given.description, "Shown in reports");
  add_watching(app, given.watching);
  add_list(app, "--input", given.inputs,
           "A file that the program reads; a change to it is a changed workload")
      ->type_name("FILE");
  add_judging(app, given.judging);
  CLI::Option* load =
      app.add_option_function<std::string>(
             "--load", [&given](const std::string& command) { given.load = command; },
             "The program is a server: run this shell command unwatched, and then stop it")
          ->type_name("COMMAND");
  app.add_option("--ready", given.ready, "A shell command that succeeds once the load may start")
      ->type_name("COMMAND")
      ->needs(load);
  add_list(app, "--elastic", given.elastic,
           "A cache that takes whatever is left: report its size, and gate the rest. Named as for "
           "--suppress")
      ->type_name("OWNER");
  app.add_option_function<std::int64_t>(
      "--steps", [&given](std::int64_t count) { given.steps = count; },
      "The fewest steps that make a run");
  app.add_option_function<std::int64_t>(
      "--warmup", [&given](std::int64_t count) { given.warmup = count; },
      "The first steps, which may allocate without counting as a leak");
  app.add_option("--counted", given.counted, "The code's own estimate")->type_name("SIZE");
  app.add_option("--counted-at", given.counted_at,
                 "The level that it is compared with: setup, steady or peak");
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

void add_ctest_script(CLI::App& app, options::ctest_script& given) {
  app.add_option("PATH", given.paths);
  app.add_option("--prefix", given.prefix);
  app.add_option("--results", given.results_folder);
  app.add_option("--resources", given.resource_file);
  app.add_option("--asks-ctest", given.asks_ctest_for_gpus);
  app.add_option("--fixture", given.resource_fixture);
  add_list(app, "--flag", given.test_flags, "");
}

void add_worker(CLI::App& app, options::worker& given) {
  app.add_option("FOLDER", given.folder)->required();
  add_device(app, given.device);
  add_list(app, "--set", given.settings, "");
  app.add_flag("--verbose", given.verbose);
}

}  // namespace vramledger
