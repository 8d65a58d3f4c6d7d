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
// `ctest_names` has CTest's name for each case.
update_command update_hint_for_test(const options::ctest& given,
                                    const options::measuring& measuring,
                                    std::map<std::string, std::string> ctest_names);
// The command that stores all the tests, or only those that `selection` names.
std::string update_command_of_suite(const options::ctest& given,
                                    const std::vector<std::string>& flags,
                                    const std::vector<std::string>& selection = {});

// For stored results: in `update --from`, and in `report`.
update_command update_hint_for_results(const options::measuring& given,
                                       const options::storing& storing, result_origins origins);
update_command update_hint_for_report(const options::report& given, result_origins origins);

}  // namespace vramledger
