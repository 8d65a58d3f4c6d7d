#pragma once

#include <span>
#include <string>
#include <vector>

#include "gate/judgement.hpp"

// Writes and reads the result file, which docs/reports.md describes.

namespace vramledger {

std::string results_to_json(std::span<const case_result> results);

// Throws input_error for anything but a whole result file.
std::vector<case_result> parse_results(std::string_view text, const std::string& file);

}  // namespace vramledger
