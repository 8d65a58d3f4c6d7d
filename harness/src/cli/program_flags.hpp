#pragma once

#include "cli/options.hpp"

// Turns flags into the parts of a program's case. All of these throw input_error.

namespace vramledger {

// The program that `exec`, `profile` or `record` is given. An error names `command`.
program program_of(const options::watching& given, const std::string& command);
// The same without a command line, as all the tests of a suite share it.
program watching_of(const options::watching& given, const std::string& command);

void take_judging_flags(program& watched, const options::judging& given);
rules rules_of(const options::judging& given);
// None for an empty text.
figure parse_size(const char* flag, const std::string& text);

// For a command that was not given --update.
void refuse_storing_flags(const options::storing& given, const std::string& command);

}  // namespace vramledger
