#pragma once

#include "script/devices/model_profile.hpp"
#include "script/language/runner.hpp"

namespace vramledger {

// Runs a script into a ledger of its own. A fault of the script throws input_error; a fault of the
// device ends up in the result.
script_run run_script(const case_spec& spec, device& gpu, const script_options& options);

// The same on a modelled card of unlimited memory, so that a peak that would not fit is found too.
script_run predict(const case_spec& spec, model_profile card, const script_options& options = {});

}  // namespace vramledger
