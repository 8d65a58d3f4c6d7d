#pragma once

#include "cli/options.hpp"
#include "cli/stored_results.hpp"
#include "report/wording.hpp"

// Makes the command that a report prints for storing a result's figures. If there is a result file,
// the command reads that, since it then needs no GPU. Otherwise it runs the case again.

namespace vramledger {

update_command update_hint_for_cases(const options::selection& selection,
                                     const options::measuring& given,
                                     const options::storing& storing);
update_command update_hint_for_exec(const options::exec& given);

// For stored results: in `update --from`, and in `report`.
update_command update_hint_for_results(const options::measuring& given,
                                       const options::storing& storing, result_origins origins);
update_command update_hint_for_report(const options::report& given, result_origins origins);

}  // namespace vramledger
