#pragma once

#include "common/data/case_spec.hpp"
#include "common/support/json.hpp"

namespace vramledger {

// Lists a script's params and the sizes of its arrays as formulas, for reports and baselines.
// read_script must have accepted the script.
sizing list_formulas(const json_node& root, const case_spec& spec);

// "no formula gives the size of tree (amr.cpp:7)". Empty if none is approximate.
std::string describe_missing_formulas(const std::vector<array_formula>& formulas);

}  // namespace vramledger
