#pragma once

#include "common/support/json_fields.hpp"
#include "gate/baselines/baseline.hpp"

// The JSON keys that baselines and results share. A baseline is the brief form: it leaves out what
// changes when a line moves or a range is called more often.

namespace vramledger {

// These three add their keys to an object that has others.
void transfer(json_slot& object, measurement& all);
void transfer(json_slot& object, cause_id& cause);
void transfer_source(json_slot& object, call_site& site);

void transfer(json_slot& object, stack_line& frame);
void transfer(json_slot& object, figures& values);
void transfer(json_slot& object, software& environment);
void transfer(json_slot& object, invocation& given);
void transfer(json_slot& object, card_total& total);
void transfer(json_slot& object, sizing& sizes);
// Reads any released format.
void transfer(json_slot& object, baseline& stored);

// These bring what was read from a file of format 1 to format 2. No other code reads old keys.
void upgrade(json_slot& object, baseline& stored);
void upgrade(json_slot& object, measured_run& run, std::vector<finding>& findings);

}  // namespace vramledger
