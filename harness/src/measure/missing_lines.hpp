#pragma once

#include "common/data/measurement.hpp"
#include "ledger/frames/frame_reader.hpp"

namespace vramledger {

// Notes on why some blocks have no source line or no source text, each with its remedy.
std::vector<std::string> notes_on_missing_lines(const measurement& figures,
                                                const frame_reader& frames);

}  // namespace vramledger
