#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/gpu_reservation.hpp"
#include "common/data/program.hpp"
#include "gate/baselines/debt.hpp"

// What the command line says: first the groups of flags that commands share, and then one struct
// for each command. command_line.cpp fills them in, and has each flag's help.

namespace vramledger {

inline constexpr const char* default_cases = "cases";
inline constexpr const char* default_baselines = "baselines";
inline constexpr const char* default_device = "auto";

namespace options {

struct selection {
  std::vector<std::string> paths;
  std::vector<std::string> filters;
  std::vector<std::string> settings;  // --set
};

struct device {
  std::string name = default_device;
  std::vector<std::string> gpus;
};

struct baselines {
  std::string folder;
  bool was_given = false;  // or else the folder is the default
};

// Where results go. An empty name means that the report is not wanted.
struct outputs {
  std::string json;
  std::string junit;
  std::string markdown;
  std::string html;
  std::string pprof;
  bool verbose = false;
  bool ctest = false;
};

// For the commands that measure cases: run, update, exec and ctest.
struct measuring {
  options::device device;
  options::baselines baselines;
  options::outputs outputs;
  bool strict = false;
  bool allow_managed = false;
  std::set<std::int64_t> ranks_without_gpu;
  gpu_needs ctest_gpus;
};

// For the commands that store baselines: update, and exec or ctest with --update.
struct storing {
  approval_options approval;
  int runs = 1;
  bool dry_run = false;
};

// How exec, profile and record run a program, and how they find its steps and lines.
struct watching {
  std::vector<std::string> command;
  step_choice step;
  std::vector<std::string> wrappers;
  std::vector<std::string> opaque_pools;
  std::vector<std::string> environment;
  std::string folder;
  std::optional<double> timeout;
};

// How exec and ctest judge a program.
struct judging {
  std::vector<std::string> ignored_arguments;
  std::vector<std::string> suppress;
  std::string budget;
  std::vector<std::string> tolerances;
};

struct run {
  options::selection selection;
  options::measuring measuring;
};

struct update {
  options::selection selection;
  options::measuring measuring;
  options::storing storing;
  std::vector<std::string> from;
  bool prune = false;
};

struct exec {
  std::vector<std::string> arguments;  // as typed, to print the command that updates the baseline
  options::watching watching;
  options::measuring measuring;
  options::storing storing;
  options::judging judging;
  bool update = false;
  bool skip_without_gpu = false;

  // The other keys of a program's case.
  std::string name;
  std::string description;
  std::vector<std::string> inputs;
  std::vector<std::string> elastic;
  std::optional<std::string> load;
  std::string ready;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> warmup;
  std::string counted;
  std::string counted_at;
  std::string expect;
  std::string against;
};

struct ctest {
  std::vector<std::string> own_arguments;  // as typed, to print the command that updates a baseline
  std::vector<std::string> ctest_arguments;
  options::watching watching;  // only its wrappers and opaque pools
  options::measuring measuring;
  options::storing storing;
  options::judging judging;
  bool update = false;
  bool allows_new = false;
};

struct profile {
  options::watching watching;
  options::device device;
  options::outputs outputs;
};

struct record {
  std::vector<std::string> cases;  // to record again
  std::string name;
  std::string output;
  std::vector<std::string> params;
  std::vector<std::string> templates;
  options::watching watching;
  options::device device;
  bool force = false;
  bool renumber = false;
  bool verbose = false;
};

struct fit {
  std::string file;
  std::string param;
  std::string memory;
  std::string margin = "2%";
  options::device device;
  std::vector<std::string> settings;
};

struct report {
  std::vector<std::string> results;
  options::baselines baselines;
  options::outputs outputs;
};

struct diff {
  std::vector<std::string> files;  // the old one and the new one
};

struct history {
  std::vector<std::string> cases;
  std::string html;
  options::baselines baselines;
};

struct list {
  options::selection selection;
  std::optional<std::string> json;  // a file, or "" for standard output
  bool verbose = false;
};

struct devices {
  std::optional<std::string> json;  // a file, or "" for standard output
  std::string ctest_resources;
};

struct calibrate {
  options::device device;
  std::string output;
  std::string name;
};

struct ctest_script {
  std::vector<std::string> paths;
  std::string prefix;
  std::string results_folder;
  std::string resource_file;
  bool asks_ctest_for_gpus = false;
  std::string resource_fixture;
  std::vector<std::string> test_flags;
};

struct worker {
  std::string folder;  // shared with the parent process
  options::device device;
  std::vector<std::string> settings;
  bool verbose = false;
};

}  // namespace options
}  // namespace vramledger
