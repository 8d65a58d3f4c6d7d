#pragma once

#include "common/contract/watch_settings.hpp"
#include "measure/collect.hpp"

// The two ends of watching a command: what it is started with, and what it leaves in its folder.

namespace vramledger {

inline constexpr const char* fault_of_lost_file =
    "a process could not make its ledger file in TMPDIR, and was not measured. If it runs as "
    "another user or has a /tmp of its own, put vramledger exec inside that";

// Why a command with these variables cannot be watched, if it cannot.
std::optional<std::string> obstacle_to_watching(
    const std::map<std::string, std::string>& variables);

watch_settings settings_for(const program& watched, const std::filesystem::path& folder,
                            allocator_sizes sizes);

// Adds the variables that have the command's processes load the watcher.
void inject_watcher(launch& request, const watch_settings& settings);

// Reads the ledger files in `folder` into `run`, and returns its entries.
std::vector<measured_run> results_in(const std::filesystem::path& folder, const case_spec& spec,
                                     watched_run run, const baseline_lookup& baseline_of,
                                     frame_reader& frames);

}  // namespace vramledger
