#pragma once

#include "common/data/allocator_sizes.hpp"
#include "measure/collect.hpp"
#include "measure/ctest/ctest_arguments.hpp"

// Has the real CTest run a project's tests, and measures each as a program of its own.

namespace vramledger {

struct ctest_request {
  ctest_arguments arguments;
  case_spec each_test;  // what all tests share: it has no name and no command
  allocator_sizes sizes;
  std::filesystem::path project;  // see `invocation_of`
  std::map<std::string, std::string> variables;
  bool prints_to_stderr = false;
};

struct measured_test {
  std::string name;           // of its case
  std::string ctest_name;     // which other tests may share
  bool has_passed = false;    // by CTest's verdict
  bool gates_itself = false;  // it calls vramledger
  // Measured, and not yet judged. None if it used no GPU.
  std::vector<measured_run> entries;
};

struct ctest_outcome {
  ending end;
  std::vector<measured_test> tests;  // by name; of one that was repeated, its last run
  std::vector<std::string> faults;   // those that are no single test's
};

// `baseline_of` is called while CTest runs, and must not throw.
ctest_outcome run_ctest(const ctest_request& request, const baseline_lookup& baseline_of);

}  // namespace vramledger
