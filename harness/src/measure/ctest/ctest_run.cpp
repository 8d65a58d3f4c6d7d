#include "measure/ctest/ctest_run.hpp"

#include <fmt/core.h>

#include <deque>

#include "common/support/text.hpp"
#include "ledger/file/lost_files.hpp"
#include "ledger/file/reader.hpp"
#include "measure/ctest/build_mirror.hpp"
#include "measure/ctest/test_launch.hpp"
#include "measure/launch/invocation.hpp"
#include "measure/launch/stragglers.hpp"
#include "measure/launch/unwatched.hpp"
#include "measure/launch/watched_launch.hpp"

namespace vramledger {
namespace {

// Many tests may share one large program, whose debug information is read once. Each file that is
// read stays open.
constexpr std::size_t most_open_files = 256;

// A test that only lists the devices has started the driver, but has no memory to measure.
bool has_something_to_report(const std::filesystem::path& ledger_file) {
  const std::optional<process_facts> facts = read_facts(ledger_file);
  return !facts || used_a_gpu(*facts) || !facts->failure.view().empty();
}

// Measures each test soon after it ends, so that little is left to do when CTest ends, and little
// lies in TMPDIR.
class test_collector {
 public:
  test_collector(const ctest_request& request, std::filesystem::path suite,
                 const baseline_lookup& baseline_of)
      : request_(request), suite_(std::move(suite)), baseline_of_(baseline_of) {}

  // `processes` are CTest and all that descend from it.
  void poll(const std::set<pid_t>& processes) {
    std::map<pid_t, test_folder> running;
    std::deque<test_folder> ended;
    for (const test_folder& folder : test_folders_in(suite_)) {
      const bool runs = processes.contains(folder.pid()) || parent_of_process(folder.pid()) != 0;
      runs ? void(running[folder.pid()] = folder) : ended.push_back(folder);
    }
    int own_children = 0;
    for (const pid_t each : processes) {
      own_children += parent_of_process(each) == getpid() ? 1 : 0;
      pid_t test = each;
      while (processes.contains(test) && !running.contains(test)) test = parent_of_process(test);
      if (running.contains(test) && !running[test].gates_itself())
        unwatched_[running[test].path].merge(faults_of_unwatched({each}));
    }
    // A daemon becomes our child. It may be any test's, such as a fixture's, and may yet use CUDA.
    if (own_children <= 1) ended_ = std::move(ended);
  }

  void take_one_that_ended() {
    if (ended_.empty()) return;
    take(ended_.front());
    ended_.pop_front();
  }

  std::vector<measured_test> take_all() {
    for (const test_folder& folder : test_folders_in(suite_)) take(folder);
    std::vector<measured_test> tests;
    tests.reserve(latest_.size());
    for (auto& [name, run] : latest_) tests.push_back(std::move(run.test));
    return tests;
  }

 private:
  struct latest_run {
    measured_test test;
    std::vector<std::string> command;
  };

  void take(const test_folder& folder) {
    if (const std::optional<launched_test> launched = read_launched_test(folder)) {
      const std::string name = stored_form_of(
          launched->number == 1 ? launched->name
                                : fmt::format("{} ({})", launched->name, launched->number));
      measured_test test{
          .name = name, .ctest_name = launched->name, .gates_itself = folder.gates_itself()};
      test.entries = entries_of(name, *launched, folder);
      const auto [known, is_new] =
          latest_.try_emplace(name, latest_run{.command = launched->command});
      if (known->second.command != launched->command) {
        if (test.entries.empty()) test.entries = std::move(known->second.test.entries);
        for (measured_run& entry : test.entries)
          cut_short(entry, "another test has this name too. Rename one of them");
      }
      known->second.test = std::move(test);
    }
    unwatched_.erase(folder.path);
    std::error_code is_in_use;
    remove_all(folder.path, is_in_use);
  }

  std::vector<measured_run> entries_of(const std::string& name, const launched_test& launched,
                                       const test_folder& folder) {
    const std::set<std::string>& unwatched = unwatched_[folder.path];
    watched_run run{.end = {.pid = folder.pid()}, .faults = {unwatched.begin(), unwatched.end()}};
    if (!launched.obstacle.empty()) run.faults.push_back(launched.obstacle);
    if (run.faults.empty() &&
        std::ranges::none_of(ledger_files_in(folder.ledgers()), has_something_to_report))
      return {};
    if (is_cuda_still_used(folder.ledgers())) {
      run.faults.emplace_back(
          "a process of this test still uses CUDA after the last test. Stop it in a cleanup "
          "fixture");
    }
    case_spec spec = request_.each_test;
    spec.name = name;
    spec.watched->command = launched.command;
    spec.watched->folder = launched.folder;
    if (frames_.open_files() > most_open_files) frames_ = {};
    std::vector<measured_run> entries =
        results_in(folder.ledgers(), spec, run, baseline_of_, frames_);
    const invocation given = invocation_of(*spec.watched, request_.project);
    for (measured_run& entry : entries) entry.given = given;
    return entries;
  }

  const ctest_request& request_;
  std::filesystem::path suite_;
  const baseline_lookup& baseline_of_;
  frame_reader frames_;
  std::deque<test_folder> ended_;
  std::map<std::filesystem::path, std::set<std::string>> unwatched_;  // faults, by a test's folder
  std::map<std::string, latest_run> latest_;                          // by name
};

// A test's exit status says nothing, because of WILL_FAIL and regular expressions. CTest decides.
void take_verdicts_of_ctest(ctest_outcome& outcome, const build_mirror& mirror) {
  const bool is_broken_off = outcome.end.interrupted || outcome.end.how != ending::cause::exited;
  const std::string failed = mirror.log_of_failed();
  const std::string skipped = mirror.log_of_skipped();
  if (is_broken_off) outcome.faults.emplace_back("CTest was interrupted. Run it again, to its end");
  for (measured_test& test : outcome.tests) {
    const bool is_skipped = is_in_log(skipped, test.ctest_name);
    test.has_passed = !is_broken_off && !is_skipped && !is_in_log(failed, test.ctest_name);
    if (test.has_passed) continue;
    for (measured_run& entry : test.entries) {
      if (is_skipped) {
        entry.skipped = skip_reason::by_ctest;
        entry.faults.clear();
      } else {
        cut_short(entry, is_broken_off
                             ? outcome.faults.back()
                             : "the test did not pass, so it is not judged. Mend that first");
      }
    }
  }
}

}  // namespace

ctest_outcome run_ctest(const ctest_request& request, const baseline_lookup& baseline_of) {
  if (const auto obstacle = obstacle_to_watching({})) return {.faults = {*obstacle}};
  const build_mirror mirror(request.arguments.build);
  const temporary_folder suite;
  const lost_file_listener lost_files(suite.path());
  test_collector collector(request, suite.path(), baseline_of);

  launch ctest{.command = {"ctest"},
               .environment = request.variables,
               .prints_to_stderr = request.prints_to_stderr};
  std::ranges::copy(mirror.arguments(), std::back_inserter(ctest.command));
  std::ranges::copy(request.arguments.others, std::back_inserter(ctest.command));
  ctest.environment.merge(mirror.variables());
  ctest.environment.merge(
      settings_for(*request.each_test.watched, suite.path(), request.sizes).as_environment());
  ctest.on_poll = [&](const std::set<pid_t>& processes) { collector.poll(processes); };
  ctest.meanwhile = [&](const running_program&) {
    collector.take_one_that_ended();
    return true;
  };
  // A cleanup fixture may only have told a daemon to end.
  ctest.should_keep_waiting = [&](const ending&, double seconds, const std::set<pid_t>& orphans) {
    constexpr double seconds_for_daemons = 10;
    return !orphans.empty() && seconds < seconds_for_daemons &&
           std::ranges::any_of(test_folders_in(suite.path()), [](const test_folder& folder) {
             return is_cuda_still_used(folder.ledgers());
           });
  };

  ctest_outcome outcome{.end = run_process(ctest)};
  if (outcome.end.how == ending::cause::not_started)
    throw input_error("ctest", outcome.end.describe(), "Install CMake, and put it on the PATH");
  outcome.tests = collector.take_all();
  if (lost_files.has_report()) outcome.faults.emplace_back(fault_of_lost_file);
  take_verdicts_of_ctest(outcome, mirror);
  mirror.copy_back();
  return outcome;
}

}  // namespace vramledger
