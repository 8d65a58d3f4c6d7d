#pragma once

#include "common/data/measurement.hpp"
#include "ledger/frames/frame_reader.hpp"

namespace vramledger {

// Why some blocks have no line or no text, each with its remedy.
std::vector<std::string> notes_on_missing_lines(const measurement& figures,
                                                const frame_reader& frames);

}  // namespace vramledger
