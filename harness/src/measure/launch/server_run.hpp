#pragma once

#include <chrono>

#include "ledger/file/load_flag.hpp"
#include "measure/collect.hpp"

namespace vramledger {

// Takes a server through its run: waits until it is ready, runs its load, and stops it.
class server_run {
 public:
  // `folder` has the ledger files.
  server_run(const program& watched, std::filesystem::path folder,
             std::optional<double> timeout_seconds);

  // Makes `request`, which starts the server, call this object until all of it has ended.
  void accompany(launch& request);
  // Afterwards, says in `run` what went wrong. An end by our own signal becomes a clean one.
  void conclude(watched_run& run) const;

 private:
  using clock = std::chrono::steady_clock;
  enum class stage { starting, under_load, stopping };

  bool advance(const running_program& server);
  void wait_until_ready(const running_program& server);
  void start_load(const running_program& server);
  void stop(const running_program& server);
  bool stop_workers(const std::set<pid_t>& orphans);
  void enter(stage next);
  [[nodiscard]] launch shell(const std::string& command) const;
  [[nodiscard]] std::string why_not_ready() const;
  [[nodiscard]] std::string why_it_ended_badly(const ending& end) const;
  [[nodiscard]] bool has_run_for(double seconds) const;

  const program& watched_;
  std::filesystem::path folder_;
  std::optional<double> timeout_seconds_;
  load_flag flag_{folder_};
  stage stage_ = stage::starting;
  clock::time_point began_ = clock::now();
  clock::time_point stage_began_ = began_;
  std::optional<clock::time_point> next_try_ = began_;  // none while a try runs
  std::string last_try_;                                // how it ended, and what it printed
  std::string fault_;
  std::set<std::int64_t> stopped_;  // the watched processes that were running when the load ended
  std::set<pid_t> told_to_stop_;
  std::vector<std::string> deaf_;  // the names of those that did not stop
};

}  // namespace vramledger
