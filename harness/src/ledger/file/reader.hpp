#pragma once

#include <filesystem>
#include <optional>

#include "common/base/posix.hpp"
#include "ledger/file/process_tables.hpp"

namespace vramledger {

// A copy of a ledger file, or null if the file is not a whole one. The copy is what gets checked:
// the process may still be running, and may have scribbled on its ledger file.
mapped<process_tables> read_ledger_file(const std::filesystem::path& file);

// Only what says who the process is and whether it has ended.
std::optional<process_facts> read_facts(const std::filesystem::path& file);

// Whether every number in a ledger file that is used as an index lies within its table.
bool is_sound(const process_tables& tables);

}  // namespace vramledger
