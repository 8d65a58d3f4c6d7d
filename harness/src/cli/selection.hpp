#pragma once

#include <set>

#include "cli/json_files.hpp"
#include "cli/options.hpp"
#include "script/language/case_file.hpp"

namespace vramledger {

param_values parse_settings(const std::vector<std::string>& settings);

// The names that the filters choose. One that is just a name chooses that alone. Any other is a
// glob, and chooses variants and ranks too. Throws input_error for a filter that chooses none.
std::set<std::string> filtered(const std::set<std::string>& names,
                               const std::vector<std::string>& filters);

// The nearest folder named "cases", from this one upward.
std::optional<std::filesystem::path> folder_of_cases_above(std::filesystem::path folder);

// Where baselines lie unless a flag says so: here, or beside the "cases" that we are inside of.
std::string baselines_from_here();

// PATH, or its default.
std::vector<std::string> case_paths_of(const options& given);

// The cases that PATH, --set and --filter choose; never none.
std::vector<case_spec> select_cases(const options& given);

}  // namespace vramledger
