#pragma once

#include <optional>
#include <vector>

#include "base/posix.hpp"
#include "symbols/source_frame.hpp"

namespace vramledger {

// Binutils' addr2line, kept running for one program or library. It comes with every compiler.
class addr2line {
 public:
  explicit addr2line(const std::string& module_path);

  // False if it is not installed, has refused the file, or has stopped answering.
  [[nodiscard]] bool answers() const { return static_cast<bool>(socket_); }
  // Innermost first, for an address in the file. Empty where no line is known.
  std::vector<source_frame> frames_at(std::uint64_t address);

 private:
  std::optional<std::string> next_line();
  std::vector<source_frame> give_up();

  descriptor socket_;
  std::string unread_;
};

}  // namespace vramledger
