#pragma once

#include <cstdio>

#include "measure/script_run.hpp"
#include "report/terminal.hpp"
#include "report/wording.hpp"

namespace vramledger {

// The stream that a command's report goes to. Under exec it is standard error, since standard
// output belongs to the program.
class console {
 public:
  explicit console(std::FILE* stream, bool shows_stacks = false);

  void print(std::string_view text) const;
  void line(std::string_view text) const;  // escapes control characters, and adds a newline
  void show(const case_result& result, const update_command& command,
            bool with_sizes = false) const;
  void show_totals(std::span<const case_result> results) const;

  [[nodiscard]] terminal_style style() const { return style_; }

 private:
  std::FILE* stream_;
  terminal_style style_;
};

// For a script's real run, as opposed to a dry one: NVTX ranges, and the --verbose log or a
// progress line.
script_options visible_run(const std::string& case_name, bool verbose);

}  // namespace vramledger
