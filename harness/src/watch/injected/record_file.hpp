#pragma once

#include <string>

#include "base/posix.hpp"
#include "watch/record.hpp"

namespace vramledger {

// This process's record: a new file in `folder`, or plain memory if that is empty. Throws, leaving
// a file that the launcher reads as lost events.
mapped<process_record> create_record(const std::string& folder);

std::string own_executable();

}  // namespace vramledger
