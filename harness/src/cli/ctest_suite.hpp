#pragma once

#include "cli/options.hpp"
#include "gate/baselines/baseline_store.hpp"
#include "measure/ctest/ctest_run.hpp"

namespace vramledger {

// Has CTest run the tests, as often as --runs asks. A test that has a baseline and used no GPU gets
// an entry that says so. Throws input_error if no test ran.
ctest_outcome measure_tests(const options::ctest& given, const ctest_arguments& arguments,
                            const std::string& baselines);

}  // namespace vramledger
