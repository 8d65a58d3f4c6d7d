#pragma once

#include "cli/options.hpp"

// Each returns the exit code, or throws input_error for exit 2.

namespace vramledger {

int run_command(const options& given);
int update_baselines_command(const options& given);
int exec_command(const options& given);
int record_command(const options& given);
int list_command(const options& given);
int fit_command(const options& given);
int report_command(const options& given);
int diff_command(const options& given);
int history_command(const options& given);
int devices_command(const options& given);
int calibrate_command(const options& given);

// For vramledger_add_cases and for run's own child processes.
int ctest_script_command(const options& given);
int worker_command(const options& given);

}  // namespace vramledger
