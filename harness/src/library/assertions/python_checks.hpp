#pragma once

#include "common/contract/assertion_api.hpp"
#include "library/assertions/scope_checks.hpp"

// The checks of the Python package: its assertions, and the pytest plugin's.

namespace vramledger {

// Checks only bytes, since frameworks make their streams and events at first use and keep them.
scope_answer judge_for_python(scope_result measured, const python_request& terms);

// The message is what the test left in wider fixtures when its baseline was stored, as JSON. It is
// "null" if that is not known.
scope_answer kept_in_baseline(const char* name, const device_identity& card, const char* baselines);

}  // namespace vramledger
