#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>
#include <map>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "common/base/job_position.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"
#include "measure/ctest/test_launch.hpp"
#include "report/totals.hpp"

namespace vramledger {
namespace {

// Only the struct of the chosen command is filled in.
struct all_options {
  options::profile profile;
  options::run run;
  options::update update;
  options::exec exec;
  options::ctest ctest;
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

// Runs run, update, exec or ctest, after the checks that they share. Under CTest it first waits for
// GPUs.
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

int start_ctest(const options::ctest& given) {
  return start_measuring(given.measuring, {}, [&] { return ctest_command(given); });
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
          "  vramledger exec --name solver --step TIMESTEP -- mpirun -n 4 ./solver input.nml\n"
          "  vramledger exec --name server --ready 'test -e port' --load ./send -- ./serve");
  add_program(exec, given.exec);
  add_measuring(exec, given.exec.measuring);
  add_storing(exec, given.exec.storing);

  CLI::App& suite = add("ctest", "Judge each test of a CMake project; other arguments go to CTest",
                        start_ctest, given.ctest,
                        "  vramledger ctest --test-dir build -j8\n"
                        "  vramledger ctest --update --accept-debt --test-dir build -L gpu");
  add_suite(suite, given.ctest);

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
  add_ctest_script(ctest, given.ctest_script);

  CLI::App& worker = *add("worker", "", worker_command, given.worker, "").group("");
  add_worker(worker, given.worker);
}

// A command line with an error must not leave an earlier run's reports either.
void invalidate_after_bad_usage(const CLI::App& app, const all_options& given) {
  invalidate_old_reports(given.run.measuring.outputs, {});
  invalidate_old_reports(given.exec.measuring.outputs, {});
  invalidate_old_reports(given.ctest.measuring.outputs, {});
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

// The flags that `command` does not know are CTest's, and so is all that follows "--".
void divide_arguments(const CLI::App& command, std::span<const std::string> words,
                      options::ctest& given) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--")
      return void(given.ctest_arguments.insert(given.ctest_arguments.end(), word + 1, words.end()));
    const std::string flag = word->substr(0, word->find('='));
    const CLI::Option* own = flag.starts_with('-') ? command.get_option_no_throw(flag) : nullptr;
    (own != nullptr ? given.own_arguments : given.ctest_arguments).push_back(*word);
    if (own != nullptr && own->get_expected_min() > 0 && flag == *word && word + 1 != words.end())
      given.own_arguments.push_back(*++word);
  }
}

}  // namespace

int run_command_line(int count, char** words, const char* version) {
  const std::vector<std::string> arguments(words + 1, words + count);
  const std::string command_name = count > 1 ? arguments[0] : "";
  // CTest starts each test through this hidden command, whose words are all the test's.
  if (command_name == "ctest-test") become_test({arguments.begin() + 1, arguments.end()});
  leave_watch_of_suite();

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
      "  vramledger ctest --test-dir build      judge every test of a CMake project\n"
      "  vramledger record --name solver --param n=64..512 -- ./solver {n}\n\n"
      "Exit codes: 0 pass, 1 fail, 2 bad input, 3 could not be judged, 77 all skipped.");
  define_commands(app, given, chosen);

  // What follows "--" belongs to the program. CLI11 must not see it, or it would read "[a,b]" as a
  // list.
  const std::map<std::string, options::watching*> watching{{"exec", &given.exec.watching},
                                                           {"profile", &given.profile.watching},
                                                           {"record", &given.record.watching}};
  const auto separator =
      watching.contains(command_name) ? std::ranges::find(arguments, "--") : arguments.end();
  std::vector<std::string> own(arguments.begin(), separator);
  if (command_name == "ctest") {
    divide_arguments(*app.get_subcommand("ctest"), std::span(arguments).subspan(1), given.ctest);
    own = given.ctest.own_arguments;
    own.insert(own.begin(), command_name);
  }
  try {
    app.parse(std::vector(own.rbegin(), own.rend()));  // CLI11 takes them last first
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
    std::vector<std::string>& command = watching.at(command_name)->command;
    command.insert(command.end(), separator + 1, arguments.end());
  }
  given.exec.arguments = arguments;
  take_bare_accept_debt(given.update.storing.approval);
  take_bare_accept_debt(given.exec.storing.approval);
  take_bare_accept_debt(given.ctest.storing.approval);
  return chosen();
}

}  // namespace vramledger
