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

// Gives the command that stores a result's figures, with the given flags.
using update_command =
    std::function<std::string(const measured_run&, const std::vector<std::string>& flags)>;

struct advice {
  std::string lead;
  std::string command;
};

std::optional<advice> advice_for(const case_result& result, const update_command& command);
// The same on one line; empty if there is none.
std::string advice_line(const case_result& result, const update_command& command);

// "NVIDIA H100 80GB HBM3", or "predicted for ..." on the model.
std::string device_text(const device_identity& device);
// Counted beside measured; or what became of a skipped case or a planted defect.
std::string summary_of(const case_result& result);
// What a program's verdict rests on and what it leaves out: its steps, and the pools that hide
// blocks.
std::vector<std::string> scope_of(const measured_run& run);
// The device, and then those.
std::string setting_of(const measured_run& run);
// For each pool that holds memory, how much of that is live and how much idle.
std::vector<std::string> pools_of(const measured_run& run);
std::ptrdiff_t count_with(verdict outcome, std::span<const case_result> results);
std::string tally_of(std::span<const case_result> results);

// Why the verdict is, or would otherwise be, unknown.
std::vector<std::string> obstacles_of(const case_result& result);
// What is approximate in its figures, and what is allowed for its pool.
std::vector<std::string> remarks_on_sizes(const measured_run& run);
// Those, the debt, and then the notes.
std::vector<std::string> remarks_on(const case_result& result);
std::vector<change> changes_of(const case_result& result);
size_changes size_changes_of(const case_result& result);
// A fall in the largest size is the headline of those changes, and is not shown twice.
std::vector<finding> findings_besides_fits(const case_result& result);
std::vector<owner_change> owner_changes_of(const case_result& result);

// "+ 112.7 MiB", with the gauge unless that is `allocated`.
std::string format_change(const owner_change& change);

// Leaves out the parts that are empty.
std::string join_present(std::vector<std::string> parts, std::string_view separator);

// How a suspect is shown, part by part. Any may be empty.
struct suspect_words {
  std::string range;
  std::string name;   // of the array or function, where the line does not say it
  std::string line;   // "calc_dt.cpp:58"
  std::string text;   // of the line
  std::string place;  // in a case file; or what is known besides the line
};

suspect_words words_for(const suspect& named);
suspect as_suspect(const block_group& group, std::string detail = "");
// "calc_dt_kernel  src/calc_dt.cpp:58", or the module if the file is not known.
std::string describe(const stack_line& frame);

// Groups that held bytes at their gauge's peak, or at the end, the largest first.
std::vector<const block_group*> live_groups(const measurement& figures, bool at_peak);

// Failures first, then what could not be judged; otherwise in their order.
std::vector<const case_result*> worst_first(std::span<const case_result> results);

// Replaces the characters that XML and HTML would read as markup or refuse.
std::string escape_markup(std::string_view text);

}  // namespace vramledger
