#pragma once

#include <filesystem>

#include "common/data/case_spec.hpp"
#include "common/expression/expression.hpp"
#include "common/support/json.hpp"

// Reads the keys that name a program: those of a program's case, and "recorded".

namespace vramledger {

// In the command, the folder, the variables and the inputs, each "{name}" of a param becomes its
// value.
program read_program(const json_node& keys, const std::filesystem::path& file,
                     const param_values& params);
recording_facts read_recording(const json_node& recorded, const std::filesystem::path& file);

// Each "{name}" of a param becomes its value.
std::string with_values(std::string text, const param_values& size);
std::int64_t count_of_values(const param_choice& param);

// These two throw value_error.
param_choice parse_param_choice(const std::string& name, const std::string& text);
// Parses "FROM:TO".
deck_template parse_template(const std::string& text);

}  // namespace vramledger
