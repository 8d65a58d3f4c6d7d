#pragma once

#include "cli/console.hpp"
#include "cli/options.hpp"

// Checks and writes the files that flags such as --json name. "-" is standard output.

namespace vramledger {

// The result files and folders that `report` or `update --from` reads. Empty for a command that
// measures.
using stored_inputs = std::vector<std::string>;

// These throw input_error for a file that cannot or must not be written. Call them before anything
// runs, so that a long run does not end with nowhere to put its result.
void check_outputs(const options::outputs& given);
void check_output(const std::string& flag, const std::string& file);
// Unlike those two, this one allows the file to be a case.
void check_writable(const std::string& flag, const std::string& file);

// Replaces an earlier run's reports with ones that say "unfinished", which is no pass. Otherwise a
// run that is killed would leave an old pass behind. It spares the files that the command reads.
void invalidate_old_reports(const options::outputs& given, const stored_inputs& results_to_read);
// Writes an "unfinished" result where there is no file yet, and into any report that ranks share.
// Otherwise a folder of results that lacks this run's would look complete.
void mark_result_as_unfinished(const options::outputs& given);

bool takes_standard_output(const options::outputs& given);
// Standard output, or standard error if a report goes to standard output.
console console_for(const options::outputs& given);

// The ranks of a job add the results that they measure to one report. Stored results replace it.
enum class result_source { this_run, stored_files };

void write_reports(const options::outputs& given, result_source source,
                   std::span<const case_result> results, const update_command& command);

// An empty name is standard output too.
void write_or_print(const std::string& file, const std::string& text);

// Replaces "{rank}" with this process's rank.
std::string for_this_rank(std::string file);

inline bool is_standard_output(const std::string& file) {
  return file.empty() || file == "-";
}

}  // namespace vramledger
