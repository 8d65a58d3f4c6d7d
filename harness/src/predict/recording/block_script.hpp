#pragma once

#include "predict/recording/script_draft.hpp"

namespace vramledger {

// A script with each of the program's allocations and frees. None if they follow no structure.
// Whether it does what the program does remains to be checked.
std::optional<script_draft> draft_each_block(run_set all, formula_chooser& formulas);

}  // namespace vramledger
