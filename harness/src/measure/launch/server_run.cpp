#include "measure/launch/server_run.hpp"

#include <fmt/core.h>

#include <csignal>
#include <fstream>

#include "common/support/text.hpp"
#include "ledger/file/reader.hpp"

namespace vramledger {
namespace {

constexpr double seconds_to_get_ready = 600;  // unless there is a time-out
constexpr double seconds_to_stop = 30;
constexpr std::chrono::milliseconds pause_between_tries{100};
constexpr const char* output_of_try = "ready.log";

std::string last_line_of(const std::filesystem::path& file) {
  std::ifstream lines(file);
  std::string last;
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) last = line;
  }
  return last;
}

// A shell that SIGTERM ended, and many servers, give this status.
bool has_ended_by_sigterm(const ending& end) {
  return end.code == (end.how == ending::cause::signalled ? SIGTERM : 128 + SIGTERM);
}

}  // namespace

server_run::server_run(const program& watched, std::filesystem::path folder,
                       std::optional<double> timeout_seconds)
    : watched_(watched), folder_(std::move(folder)), timeout_seconds_(timeout_seconds) {}

void server_run::accompany(launch& request) {
  request.meanwhile = [this](const running_program& server) { return advance(server); };
  request.should_keep_waiting = [this](const ending&, double, const std::set<pid_t>& orphans) {
    return stop_workers(orphans);
  };
  request.kills_what_is_left = true;
}

launch server_run::shell(const std::string& command) const {
  return {.command = {"/bin/sh", "-c", command},
          .environment = watched_.environment,
          .folder = watched_.folder};
}

bool server_run::has_run_for(double seconds) const {
  return clock::now() - stage_began_ >= std::chrono::duration<double>(seconds);
}

void server_run::enter(stage next) {
  stage_ = next;
  stage_began_ = clock::now();
}

bool server_run::advance(const running_program& server) {
  if (stage_ == stage::starting) {
    watched_.server->ready.empty() ? start_load(server) : wait_until_ready(server);
  } else if (stage_ == stage::under_load && server.end_of_helper) {
    if (!server.end_of_helper->clean()) {
      fault_ = fmt::format("the load {} {}, so the server did not do all its work. Mend that first",
                           quote(watched_.server->load), server.end_of_helper->describe());
    }
    stop(server);
  }
  return stage_ != stage::stopping || !has_run_for(seconds_to_stop);
}

void server_run::wait_until_ready(const running_program& server) {
  if (!next_try_ && server.end_of_helper) {
    if (server.end_of_helper->clean()) return start_load(server);
    last_try_ = "last " + server.end_of_helper->describe();
    if (const std::string said = last_line_of(folder_ / output_of_try); !said.empty())
      last_try_ += ", and said " + quote(said);
    next_try_ = clock::now() + pause_between_tries;
  }
  if (!timeout_seconds_ && has_run_for(seconds_to_get_ready)) {
    fault_ = why_not_ready();
    stop(server);
  } else if (next_try_ && clock::now() >= *next_try_) {
    next_try_.reset();
    launch attempt = shell(watched_.server->ready);
    attempt.output_file = folder_ / output_of_try;
    attempt.input_file = "/dev/null";
    server.start_helper(attempt);
  }
}

void server_run::start_load(const running_program& server) {
  enter(stage::under_load);
  flag_.raise();
  server.start_helper(shell(watched_.server->load));
}

// A worker that is gone by now has died by itself. However the others end, we have caused it.
void server_run::stop(const running_program& server) {
  enter(stage::stopping);
  for (const std::filesystem::path& file : ledger_files_in(folder_)) {
    const std::optional<process_facts> process = read_facts(file);
    if (process && parent_of_process(static_cast<pid_t>(process->pid)) != 0)
      stopped_.insert(process->pid);
  }
  kill(server.pid, SIGTERM);
}

// The program may have been a shell script that left the real server running.
bool server_run::stop_workers(const std::set<pid_t>& orphans) {
  if (stage_ != stage::stopping || orphans.empty()) return false;
  for (const pid_t orphan : orphans) {
    if (told_to_stop_.insert(orphan).second) kill(orphan, SIGTERM);
  }
  const bool is_timed_out =
      timeout_seconds_ && clock::now() - began_ >= std::chrono::duration<double>(*timeout_seconds_);
  if (!is_timed_out && !has_run_for(seconds_to_stop)) return true;
  for (const pid_t orphan : orphans) deaf_.push_back(quote(name_of_process(orphan)));
  return false;
}

std::string server_run::why_not_ready() const {
  return fmt::format(
      "the server was not ready after {:g} s: {} {}. Check that command, or allow more time with "
      "--timeout",
      timeout_seconds_.value_or(seconds_to_get_ready), quote(watched_.server->ready),
      last_try_.empty() ? "never ended" : last_try_);
}

// Empty if it ended as it should.
std::string server_run::why_it_ended_badly(const ending& end) const {
  const bool is_timed_out = end.how == ending::cause::timed_out;
  if (stage_ == stage::starting && is_timed_out) return why_not_ready();
  if (stage_ == stage::under_load && is_timed_out)
    return "the load timed out. Raise the time-out, or find what hangs";
  if (stage_ != stage::stopping) {
    return fmt::format(
        "the server {} before {}. It must stay in the foreground until it is stopped",
        end.describe(), stage_ == stage::starting ? "it was ready" : "its load ended");
  }
  if (is_timed_out || !deaf_.empty()) {
    return fmt::format("{} did not stop on SIGTERM, and was killed. Let it end on that signal",
                       deaf_.empty() ? "the server" : "the server's " + short_list(deaf_));
  }
  if (end.clean() || has_ended_by_sigterm(end)) return "";
  return fmt::format("the server {} when it was stopped. Let it end on SIGTERM with status 0",
                     end.describe());
}

void server_run::conclude(watched_run& run) const {
  if (run.end.how == ending::cause::not_started) return;
  for (std::string fault : {fault_, why_it_ended_badly(run.end)}) {
    if (!fault.empty() && !run.end.interrupted) run.faults.push_back(std::move(fault));
  }
  run.dismissed = stopped_;
  if (!run.end.interrupted) run.end = {.pid = run.end.pid};
}

}  // namespace vramledger
