#pragma once

#include <string>
#include <vector>

#include "gate/judgement.hpp"
#include "report/changes.hpp"

// Renders results as text for the terminal.

namespace vramledger {

struct terminal_style {
  bool color = false;
  bool shows_stacks = false;
};

// One line for a pass; one screen otherwise. `last_line` says what to do next.
std::string render_terminal(const case_result& result, terminal_style style,
                            const std::string& last_line = "");

// Grouped by cause, and indented.
std::string render_findings(const std::vector<finding>& findings, terminal_style style);
std::string render_owner_changes(const std::vector<owner_change>& changes, terminal_style style);

}  // namespace vramledger
