#pragma once

#include "predict/recording/script_draft.hpp"

namespace vramledger {

// Makes a flat draft easier to read. It nests the operations in the program's ranges, and makes a
// define of each routine that is rare or is called from several places.
void arrange(script_draft& whole);

}  // namespace vramledger
