#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/data/measured_run.hpp"
#include "common/data/recipe.hpp"

namespace vramledger {

struct script;

// What `fit` is asked: the largest value of `param` at which the case fits a card.
struct fit_question {
  std::string param;
  std::optional<std::int64_t> memory;  // all of the card's if not given
  tolerance margin{tolerance::unit::percent, 2};
  std::string card = "h100";
};

struct case_source {
  std::string file;
  std::string text;
};

// One case, with a value for each param. It is either a script or a program.
struct case_spec {
  std::string name;
  std::string description;
  std::shared_ptr<const case_source> source;
  param_values variant;  // the params that a sweep or --set chose
  rules asked;
  std::optional<double> timeout_seconds;
  std::shared_ptr<const script> operations;  // set for a script
  std::optional<program> watched;            // set for a program
  std::optional<recording_facts> recorded;
  std::optional<fit_question> fits;
  std::optional<sizing> sizes;  // only the parts that need no run

  [[nodiscard]] std::string file() const { return source ? source->file : ""; }

  // The run of this case before anything is measured.
  [[nodiscard]] measured_run blank_run() const {
    return {.name = name,
            .case_name = name,
            .file = file(),
            .description = description,
            .is_program = watched.has_value(),
            .is_recorded = recorded.has_value(),
            .is_profiled = watched && watched->is_profiled,
            .is_server = watched && watched->server,
            .is_test = watched && watched->is_test,
            .asked = asked,
            .sizes = sizes};
  }
};

}  // namespace vramledger
