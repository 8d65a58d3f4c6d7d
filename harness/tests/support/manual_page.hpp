#pragma once

#include <functional>

#include "common/base/glob.hpp"
#include "common/support/text.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {

// Follows a page as a reader would. A block whose first line is a comment with a file's name is
// saved there. In a console block each "$" line is run, and must print the lines under it, in which
// "..." stands for any text.
struct manual_reader {
  void follow(const std::string& page) const {
    int commands = 0;
    std::string fence;
    std::vector<std::string> block;
    for (const std::string& line : split(page, '\n')) {
      if (!line.starts_with("```")) {
        block.push_back(line);
        continue;
      }
      if (fence == "```console") commands += follow_console(block);
      const bool names_a_file =
          fence.size() > 3 && matches_any(spellings("// *.*", "# *.*"), block.at(0));
      if (names_a_file) save(block[0].substr(block[0].find(' ') + 1), join(block, "\n") + "\n");
      fence = line;
      block.clear();
    }
    EXPECT_GT(commands, 0);
  }

  [[nodiscard]] int follow_console(const std::vector<std::string>& lines) const {
    int commands = 0;
    outcome ran;
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (!lines[at].starts_with("$ ")) {
        EXPECT_TRUE(has_line_like(lines[at], ran.all)) << lines[at] << "\nis not in:\n" << ran.all;
        continue;
      }
      ran = run(lines[at].substr(2));
      ++commands;
      const bool shows_nothing = at + 1 == lines.size() || lines[at + 1].starts_with("$ ");
      EXPECT_TRUE(ran.code == 0 || !shows_nothing) << lines[at] << "\n" << ran.all;
    }
    return commands;
  }

  static bool has_line_like(std::string pattern, const std::string& printed) {
    while (pattern.find("...") != std::string::npos) pattern = replaced(pattern, "...", "*");
    return std::ranges::any_of(
        split(printed, '\n'), [&](const std::string& line) { return glob_matches(pattern, line); });
  }

  std::function<void(const std::string& file, const std::string& text)> save;
  std::function<outcome(const std::string& line)> run;
};

}  // namespace vramledger::test
