#pragma once

#include "data/case_spec.hpp"
#include "support/json.hpp"

namespace vramledger {

// A script's params and the sizes of its arrays, as texts. The script has been read without fault.
sizing list_formulas(const json_node& root, const case_spec& spec);

}  // namespace vramledger
