#pragma once

#include <set>

#include "cli/json_files.hpp"
#include "cli/options.hpp"
#include "script/language/case_file.hpp"

// Finds the cases that a command is given, and their baselines folder.

namespace vramledger {

param_values parse_settings(const std::vector<std::string>& settings);

// The names that the filters choose. An exact name chooses only itself. Any other filter is a glob,
// and also chooses the variants and ranks of what it matches. Throws input_error for a filter that
// chooses none.
std::set<std::string> filtered(const std::set<std::string>& names,
                               const std::vector<std::string>& filters);

// The nearest folder named "cases", from this one upward.
std::optional<std::filesystem::path> folder_of_cases_above(std::filesystem::path folder);

// The default baselines folder: "baselines" here, or the one beside "cases" if the current folder
// is inside that.
std::string baselines_from_here();

// PATH, or its default.
std::vector<std::string> case_paths_of(const options::selection& given);

// The cases that PATH, --set and --filter choose. Throws input_error if there is none.
std::vector<case_spec> select_cases(const options::selection& given);

}  // namespace vramledger
