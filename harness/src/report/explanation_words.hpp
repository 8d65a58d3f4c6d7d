#pragma once

#include "report/wording.hpp"

// The sentences about an `explanation` that the terminal and the page share. All that take a run
// need it to have one.

namespace vramledger {

// Whether a report should say what fills the card: there is no baseline to compare with, or the run
// broke off.
bool needs_sizes(const case_result& result);
// Of the entries of one program, the one with the highest peak. Null if none is explained.
const case_result* fullest_of(std::span<const case_result> entries);

// "peak 17.5 GiB of 79.2 GiB, in the backward pass of step 3".
std::string describe_peak(const measured_run& run);
// "56%", or "<1%".
std::string format_share(double bytes, double whole);
// A recorded array's place is its line in the program.
suspect as_suspect(const peak_owner& owner, const measured_run& run);
double bytes_of_more_owners(const explanation& explained, std::size_t shown);

// The lines whose blocks pile up or keep growing, the largest first.
std::vector<suspect> piles_of(const measured_run& run);
// "could save 1.9 GiB: ...", and for a case that is fitted to a card, what fills that.
std::vector<std::string> advice_on_sizes(const measured_run& run);

// The latest request that ran out of memory; empty if there was none.
std::string describe_refusal(const measured_run& run);
// How the program ended, and what was not measured. The run need not have an explanation.
std::vector<std::string> troubles_of(const measured_run& run);

// The modules of repeated layers are added up, as "blocks.*.up". The largest comes first.
std::vector<module_figures> modules_by_layer(const explanation& explained);

}  // namespace vramledger
