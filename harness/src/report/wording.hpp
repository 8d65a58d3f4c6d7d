#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "gate/judgement.hpp"
#include "predict/formulas/size_changes.hpp"
#include "report/changes.hpp"

// The sentences that every kind of report shares.

namespace vramledger {

// Returns the command line that stores a result's figures, with the given flags added.
using update_command =
    std::function<std::string(const measured_run&, const std::vector<std::string>& flags)>;

// What to do next about a result.
struct advice {
  std::string lead;  // "If this is intended"
  std::string command;
};

std::optional<advice> advice_for(const case_result& result, const update_command& command);
// The advice on one line; empty if there is none.
std::string advice_line(const case_result& result, const update_command& command);

// "NVIDIA H100 80GB HBM3", or "predicted for ..." on the model.
std::string device_text(const device_identity& device);
// A result's figures in one line. For a skipped case or a planted defect, what happened to it.
std::string summary_of(const case_result& result);
std::string describe(const blind_pool& pool);
// What a program's verdict covers: which steps were used, and which pools hide their blocks.
std::vector<std::string> coverage_of(const measured_run& run);
std::string device_and_coverage_of(const measured_run& run);
// For each pool that holds memory, how much of that is live and how much idle.
std::vector<std::string> describe_pools(const measured_run& run);
std::ptrdiff_t count_with(verdict outcome, std::span<const case_result> results);
// "3 passed, 1 failed".
std::string tally_of(std::span<const case_result> results);

// What was not measured or not judged. Any of these makes the verdict unknown, unless a finding
// makes it fail.
std::vector<std::string> reasons_for_unknown(const case_result& result);
// Says which sizes are approximate, and how much a script's pool is taken to hold.
std::vector<std::string> notes_on_sizes(const measured_run& run);
// All notes of a result: those on sizes, then its debt, then the gate's.
std::vector<std::string> notes_of(const case_result& result);
std::vector<change> changes_of(const case_result& result);
size_changes size_changes_of(const case_result& result);
// A `fits` finding is left out, since size_changes_of already shows it as its headline.
std::vector<finding> findings_except_fits(const case_result& result);
std::vector<owner_change> owner_changes_of(const case_result& result);

// "+ 112.7 MiB", with the gauge unless that is `allocated`.
std::string format_change(const owner_change& change);

// Leaves out the parts that are empty.
std::string join_present(std::vector<std::string> parts, std::string_view separator);

// The texts that show a suspect. Any may be empty.
struct suspect_parts {
  std::string range;
  std::string name;    // of the array or function, where the line does not say it
  std::string line;    // "calc_dt.cpp:58"
  std::string text;    // of the line
  std::string place;   // in a case file; or what is known besides the line
  std::string keeper;  // "kept by history[...], a list in train.py"
};

suspect_parts parts_of(const suspect& named);
suspect as_suspect(const block_group& group, std::string detail = "");
// "calc_dt_kernel  src/calc_dt.cpp:58", or the module if the file is not known.
std::string describe(const stack_line& frame);

// The groups that held bytes when the run ended, the largest first.
std::vector<const block_group*> groups_left(const measurement& figures);

// Failures first, then what could not be judged; otherwise in their order.
std::vector<const case_result*> worst_first(std::span<const case_result> results);

// Replaces the characters that XML and HTML would read as markup or refuse.
std::string escape_markup(std::string_view text);

}  // namespace vramledger
