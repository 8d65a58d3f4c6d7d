#pragma once

#include "common/data/case_spec.hpp"
#include "script/devices/model_profile.hpp"

namespace vramledger {

// If most of a script's peak comes from sizes that have no exact formula, the model cannot say
// whether it stays within `limit` bytes. Returns that reason with its remedy, or else nothing.
std::string doubt_about_verdict(const case_spec& spec, const model_profile& card, double limit);

}  // namespace vramledger
