#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "gate/judgement.hpp"

namespace vramledger {

// Adds our results to a report that the job's other ranks write too. Each rank keeps its results in
// a hidden folder beside the report, and renders the report from all that are there. That needs no
// locks, which a cluster's file system may lack.
void add_to_shared_report(const std::filesystem::path& file, std::span<const case_result> own,
                          const std::function<std::string(std::span<const case_result>)>& render);

}  // namespace vramledger
