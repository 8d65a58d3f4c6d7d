#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/measured_run.hpp"
#include "data/program.hpp"

namespace vramledger {

struct script;

using param_values = std::map<std::string, std::int64_t>;

struct case_source {
  std::string file;
  std::string text;
};

// One case, with its params settled: a script or a program.
struct case_spec {
  std::string name;
  std::string description;
  std::shared_ptr<const case_source> source;
  param_values variant;  // what a sweep or --set chose
  rules asked;
  std::optional<double> timeout_seconds;
  std::shared_ptr<const script> operations;
  std::optional<program> watched;

  [[nodiscard]] std::string file() const { return source ? source->file : ""; }

  // The run of this case before anything is measured.
  [[nodiscard]] measured_run blank_run() const {
    return {.name = name,
            .case_name = name,
            .file = file(),
            .description = description,
            .is_program = watched.has_value(),
            .asked = asked};
  }
};

}  // namespace vramledger
