#pragma once

#include "common/data/case_spec.hpp"
#include "script/devices/model_profile.hpp"

namespace vramledger {

// Why the model cannot say whether a script keeps within `limit` bytes, and the remedy: most of its
// peak is of sizes that have no formula. Empty if it can.
std::string doubt_about_verdict(const case_spec& spec, const model_profile& card, double limit);

}  // namespace vramledger
