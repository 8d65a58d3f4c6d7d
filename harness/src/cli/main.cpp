#include <cstdio>

#include "cli/command_line.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

int main(int count, char** words) {
  using namespace vramledger;
  try {
    const int exit_code = run_command_line(count, words, VRAMLEDGER_VERSION_TEXT);
    // Some commands exist only to print, so a failed write is an error.
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return exit_code;
    throw input_error("standard output", "cannot be written",
                      "Check the free space where it is redirected to");
  } catch (const input_error& error) {
    std::fprintf(stderr, "vramledger: %s\n", printable(error.what()).c_str());
    return bad_input;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "vramledger: could not finish: %s\n", printable(error.what()).c_str());
    return could_not_judge;
  }
}
