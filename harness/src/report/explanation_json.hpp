#pragma once

#include "common/data/explanation.hpp"
#include "common/support/json_fields.hpp"

namespace vramledger {

void transfer(json_slot& object, explanation& explained);

}  // namespace vramledger
