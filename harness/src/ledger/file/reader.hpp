#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "common/base/posix.hpp"
#include "ledger/file/process_tables.hpp"

namespace vramledger {

// Reads a ledger file into memory. Null if it is incomplete or damaged. The copy is checked, and
// not the file, since the process may still be running and may overwrite it.
mapped<process_tables> read_ledger_file(const std::filesystem::path& file);

// Reads only the facts, such as the process's pid and whether it has ended.
std::optional<process_facts> read_facts(const std::filesystem::path& file);

// Whether every number in a ledger file that is used as an index lies within its table.
bool is_valid(const process_tables& tables);

// The ledger files among the entries of a run's folder. None if the folder is missing.
std::vector<std::filesystem::path> ledger_files_in(const std::filesystem::path& folder);

}  // namespace vramledger
