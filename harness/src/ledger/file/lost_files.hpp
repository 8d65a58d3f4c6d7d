#pragma once

#include <string>

#include "common/base/posix.hpp"

// A process may be unable to create its ledger file, because it runs as another user or has its own
// /tmp. The run must not pass without it, so it reports this through a socket that needs no file.

namespace vramledger {

// `folder` is where the ledger files go. This never blocks.
void report_lost_file(const std::string& folder) noexcept;

class lost_file_listener {
 public:
  // Throws std::system_error.
  explicit lost_file_listener(const std::string& folder);

  [[nodiscard]] bool has_report() const;

 private:
  descriptor socket_;
};

}  // namespace vramledger
