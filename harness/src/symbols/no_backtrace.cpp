// For builds without libbacktrace, which read all lines with addr2line.

#include "symbols/backtrace_reader.hpp"

namespace vramledger {

const bool backtrace_reader::is_built_in = false;

std::vector<source_frame> backtrace_reader::frames_at(const std::string&, std::uint64_t,
                                                      std::uint64_t) {
  return {};
}

}  // namespace vramledger
