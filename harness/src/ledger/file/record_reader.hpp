#pragma once

#include <filesystem>
#include <optional>

#include "common/base/posix.hpp"
#include "ledger/file/process_record.hpp"

namespace vramledger {

// A copy of a record, or null if the file is not a whole one. The copy is what gets checked: the
// process may still be running, and may have scribbled on its record.
mapped<process_record> read_record(const std::filesystem::path& file);

// Only what says who the process is and whether it has ended.
std::optional<process_facts> read_facts(const std::filesystem::path& file);

// Whether every number in a record that is used as an index lies within its table.
bool is_sound(const process_record& record);

}  // namespace vramledger
