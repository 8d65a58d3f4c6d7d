#pragma once

#include "predict/recording/script_draft.hpp"

namespace vramledger {

// Drafts an outline: a script of what each line keeps between steps, leaks in each, and holds at
// the program's highest moments. It needs no order among the blocks, and so suits a framework's
// tensors.
script_draft draft_outline(const run_set& all, formula_chooser& formulas);

}  // namespace vramledger
