#pragma once

#include <CLI/CLI.hpp>

#include "cli/options.hpp"

// Declares groups of flags to a command. Parsing then fills in the given options.

namespace vramledger {

void add_selection(CLI::App& app, options::selection& given);
void add_device(CLI::App& app, options::device& given);
void add_baselines(CLI::App& app, options::baselines& given);
void add_reports(CLI::App& app, options::outputs& given);
void add_measuring(CLI::App& app, options::measuring& given);
void add_storing(CLI::App& app, options::storing& given);
void add_profiling(CLI::App& app, options::profile& given);
void add_recording(CLI::App& app, options::record& given);
void add_suite(CLI::App& app, options::ctest& given);
void add_program(CLI::App& app, options::exec& given);
void add_fitting(CLI::App& app, options::fit& given);
void add_listing(CLI::App& app, std::optional<std::string>& json_file);
void add_ctest_script(CLI::App& app, options::ctest_script& given);
void add_worker(CLI::App& app, options::worker& given);

}  // namespace vramledger
