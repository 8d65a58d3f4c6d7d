#pragma once

#include <map>
#include <string>

#include "gate/judgement.hpp"
#include "vramledger/scope.h"

namespace vramledger {

struct scope_result {
  measured_run run;
  std::int64_t allocations = 0;
};

std::vector<finding> check_scope(const scope_result& measured, vramledger_check which,
                                 std::int64_t bytes);

// Judges the run against its baseline, or stores that. `message` gets the report.
verdict gate_scope(measured_run run, const std::string& baselines, bool update,
                   std::string& message);

}  // namespace vramledger
