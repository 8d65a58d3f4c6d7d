#pragma once

#include <cstdint>
#include <string>

#include "common/contract/assertion_api.hpp"
#include "gate/judgement.hpp"
#include "vramledger/scope.h"

// The checks of scope.h, on the figures of a closed scope.

namespace vramledger {

struct scope_result {
  measured_run run;
  std::int64_t allocations = 0;
  std::int64_t held_beside = 0;
};

std::vector<finding> check_scope(const scope_result& measured, vramledger_check which,
                                 std::int64_t bytes);

// Judges the run against its baseline, or with `update` stores it as the baseline.
scope_answer gate_scope(measured_run run, const std::string& baselines, bool update);

}  // namespace vramledger
