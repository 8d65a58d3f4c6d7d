#pragma once

#include "common/data/recipe.hpp"
#include "measure/launch/program_run.hpp"

// A recipe says how to run a program at any size: its command, params and templates.

namespace vramledger {

struct recipe_outcome {
  measured_run measured;  // of the process and GPU with the highest peak, with the faults of all
  std::vector<std::string> printed;  // the program's last lines
  bool interrupted = false;
};

// Runs a recipe's program at one size, with a trace. `kernel` is the step of its earlier runs, if
// one was found. Throws input_error for a template that cannot be used.
recipe_outcome run_recipe(const recipe& made_by, const param_values& size,
                          const watched_devices& devices, bool shows_output,
                          const std::optional<step_kernel>& kernel = {});

}  // namespace vramledger
