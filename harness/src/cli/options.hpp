#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/gpu_turn.hpp"
#include "common/data/program.hpp"
#include "gate/baselines/debt.hpp"

namespace vramledger {

inline constexpr const char* default_cases = "cases";
inline constexpr const char* default_baselines = "baselines";

struct report_files {
  std::string json;
  std::string junit;
  std::string markdown;
  std::string html;
};

// The keys of a program case, as flags.
struct exec_flags {
  std::string name;
  std::string description;
  std::vector<std::string> command;
  step_wish step;
  std::vector<std::string> wrappers;
  std::vector<std::string> inputs;
  std::vector<std::string> opaque_pools;
  std::vector<std::string> ignored_arguments;
  std::vector<std::string> environment;
  std::string folder;
  std::vector<std::string> suppress;
  std::string counted;
  std::string counted_at;
  std::string budget;
  std::vector<std::string> tolerances;
  std::optional<double> timeout;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> warmup;
  std::string expect;
  std::string against;
  bool update = false;
  bool skip_without_gpu = false;
};

// What `record` takes beside some of exec's flags.
struct record_flags {
  std::string output;
  std::vector<std::string> params;
  std::vector<std::string> templates;
  bool force = false;
  bool renumbers = false;
};

// The command line. Each command reads the parts that it has flags for.
struct options {
  std::vector<std::string> arguments;  // as typed
  std::vector<std::string> paths;
  std::vector<std::string> filters;
  std::vector<std::string> settings;
  std::string device = "auto";
  std::vector<std::string> gpus;
  std::string baselines = default_baselines;
  bool names_baselines = false;
  bool strict = false;
  bool verbose = false;
  bool allow_managed = false;
  bool ctest = false;
  gpu_wants turn;
  report_files reports;

  std::vector<std::string> from;
  approval_options approval;
  int runs = 1;
  bool dry_run = false;
  bool prune = false;

  exec_flags exec;
  record_flags record;

  std::string param;
  std::string memory;
  std::string margin = "2%";

  std::optional<std::string> listing;  // --json of a command that prints: a file, or "" for stdout
  std::string output;
  std::string profile_name;
  std::string test_prefix;
  std::string results_folder;
  std::vector<std::string> test_flags;
  bool asks_ctest_for_gpus = false;
  std::string resource_fixture;
};

}  // namespace vramledger
