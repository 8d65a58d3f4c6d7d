#pragma once

#include "gate/checks/table.hpp"

namespace vramledger {

// What is worth saying of a run though it fails nothing: late allocations, what allowances hid,
// improvements, and ranges that came or went.
std::vector<std::string> notes_on(const table& compared, const std::vector<finding>& findings);

}  // namespace vramledger
