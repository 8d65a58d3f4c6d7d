#pragma once

#include "cli/options.hpp"

// The commands. Each returns the exit code, or throws input_error for exit 2.

namespace vramledger {

int run_command(const options::run& given);
int update_baselines_command(const options::update& given);
int exec_command(const options::exec& given);
int ctest_command(const options::ctest& given);
int profile_command(const options::profile& given);
int record_command(const options::record& given);
int list_command(const options::list& given);
int fit_command(const options::fit& given);
int report_command(const options::report& given);
int diff_command(const options::diff& given);
int history_command(const options::history& given);
int devices_command(const options::devices& given);
int calibrate_command(const options::calibrate& given);

// These two are hidden: one is for vramledger_add_cases, and one for run's own child processes.
int ctest_script_command(const options::ctest_script& given);
int worker_command(const options::worker& given);

}  // namespace vramledger
