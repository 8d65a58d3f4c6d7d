#pragma once

#include "predict/recording/script_draft.hpp"

namespace vramledger {

// Drafts a script with each of the program's allocations and frees. None if they follow no
// structure. The caller must check that it reproduces the runs.
std::optional<script_draft> draft_each_block(run_set all, formula_chooser& formulas);

}  // namespace vramledger
