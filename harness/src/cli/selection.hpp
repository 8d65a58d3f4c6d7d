#pragma once

#include <filesystem>

#include "cli/options.hpp"
#include "script/case_file.hpp"

namespace vramledger {

// The files named, and the .json files in and below the folders named, in order.
std::vector<std::filesystem::path> json_files_in(const std::vector<std::string>& paths);

param_values parse_settings(const std::vector<std::string>& settings);
bool passes_filters(const std::vector<std::string>& filters, const std::string& name);

// The cases that PATH, --set and --filter choose; never none.
std::vector<case_spec> select_cases(const options& given);

}  // namespace vramledger
