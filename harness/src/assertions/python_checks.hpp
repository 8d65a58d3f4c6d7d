#pragma once

#include "contract/assertion_api.hpp"
#include "data/measured_run.hpp"

namespace vramledger {

// Only bytes count: frameworks make their streams and events at first use, and keep them.
scope_answer judge_for_python(measured_run run, const python_terms& terms);

}  // namespace vramledger
