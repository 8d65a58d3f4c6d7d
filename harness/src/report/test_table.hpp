#pragma once

#include <span>
#include <string>
#include <vector>

#include "gate/judgement.hpp"

// What a suite without baselines can say already: each test's peak, and which tests leak. CTest's
// and pytest's reports share it.

namespace vramledger {

struct test_row {
  std::string name;
  double peak = 0;    // of its live blocks
  double needed = 0;  // of a card, with the context and all else that its processes hold
  std::vector<std::string> leaks;      // one line for each owner
  std::vector<std::string> leftovers;  // the same, for what a program only leaves at its exit
};

// The row of a test that CTest ran. There is an entry for each of its processes and GPUs.
test_row row_of_test(std::span<const case_result> entries);
// One line for each owner that the findings name.
std::vector<std::string> lines_of_leaks(const std::vector<finding>& findings);

std::string render_test_table(std::vector<test_row> rows);

}  // namespace vramledger
