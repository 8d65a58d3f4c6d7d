#pragma once

#include <functional>

#include "common/contract/assertion_api.hpp"
#include "library/assertions/scope_checks.hpp"

// The checks of one test among others in its process, for pytest and GoogleTest. The Python
// package's assertions use them too.

namespace vramledger {

// Gives a scope's figures again, with the owners of its blocks.
using owner_finder = std::function<measurement()>;

// Checks only bytes, since frameworks make their streams and events at first use and keep them. The
// summary has the bytes that the test leaks as "debt", and a "row" if it had no baseline.
scope_answer judge_test(scope_result measured, const owner_finder& with_owners,
                        const test_request& terms);

scope_answer gate_peak_of_test(scope_result measured, const owner_finder& with_owners,
                               const std::string& program, const std::string& test,
                               const std::string& baselines, bool update);

std::string table_of_tests(const char* rows);

// The message is what the test left in wider fixtures when its baseline was stored, as JSON. It is
// "null" if that is not known.
scope_answer kept_in_baseline(const char* name, const device_identity& card, const char* baselines);

}  // namespace vramledger
