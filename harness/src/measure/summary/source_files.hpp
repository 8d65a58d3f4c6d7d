#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace vramledger {

// Reads the user's source files, each once.
class source_files {
 public:
  // The file's lines from `line` on. Empty if the file cannot be read, or is too short.
  std::span<const std::string> lines_from(const std::string& file, int line);

 private:
  std::map<std::string, std::vector<std::string>> lines_;
};

// Source text on one line, trimmed, and cut to fit a report.
std::string as_shown(std::string_view source);

// False if either is missing.
bool is_newer_than(const std::string& file, const std::string& other);

}  // namespace vramledger
