#pragma once

#include "gate/cause.hpp"
#include "support/json.hpp"

// A finding or a debt has the key "cause": "GAUGE:RANGE:NAME". For an overhead NAME is only its
// title, and the key "cause_role" says which it is.

namespace vramledger {

void write_cause(json& object, const cause_id& cause);
cause_id read_cause(const json_node& object);

}  // namespace vramledger
