#pragma once

namespace vramledger {

inline constexpr int bad_input = 2;
inline constexpr int could_not_judge = 3;

// Reads the arguments and runs their command. Returns the exit code, or throws input_error.
int run_command_line(int count, char** words, const char* version);

}  // namespace vramledger
