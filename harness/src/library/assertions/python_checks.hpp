#pragma once

#include "common/contract/assertion_api.hpp"
#include "library/assertions/scope_checks.hpp"

namespace vramledger {

// Only bytes count: frameworks make their streams and events at first use, and keep them.
scope_answer judge_for_python(scope_result measured, const python_terms& terms);

scope_answer kept_in_baseline(const char* name, const device_identity& card, const char* baselines);

}  // namespace vramledger
