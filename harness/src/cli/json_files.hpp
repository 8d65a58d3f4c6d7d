#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Finds the JSON files among paths and folders.

namespace vramledger {

// Whether it ends in ".json" or ".jsonc", in upper or lower case.
bool is_named_like_json(const std::filesystem::path& file);

// The files named, and the JSON files in and below the folders named, in order. Links are followed.
// Hidden entries and folders of baselines are left out. What cannot be read throws input_error.
std::vector<std::filesystem::path> json_files_in(const std::vector<std::string>& paths);

}  // namespace vramledger
