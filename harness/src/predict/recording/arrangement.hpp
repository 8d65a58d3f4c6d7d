#pragma once

#include "predict/recording/script_draft.hpp"

namespace vramledger {

// Makes a flat draft read as a person's would: inside the program's ranges, and with a define for
// each routine that is rare or is called from several places.
void arrange(script_draft& whole);

}  // namespace vramledger
