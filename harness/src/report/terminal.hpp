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
  bool shows_sizes = false;  // what fills the card
};

// One line for a pass; one screen otherwise. `last_line` says what to do next.
std::string render_terminal(const case_result& result, terminal_style style,
                            const std::string& last_line = "");

// What fills the card, for a run that has an explanation. `lead` begins the first line.
std::string render_sizes(const measured_run& run, terminal_style style,
                         const std::string& lead = "  sizes ");
std::string render_profile(const case_result& result, terminal_style style);

// An indented line, with a label in its margin.
std::string terminal_line(std::string_view label, std::string_view text);
std::string render_suspect(const suspect& named, terminal_style style, std::string_view label = "");
// Grouped by cause, and indented.
std::string render_findings(const std::vector<finding>& findings, terminal_style style);
std::string render_owner_changes(const std::vector<owner_change>& changes, terminal_style style);

}  // namespace vramledger
