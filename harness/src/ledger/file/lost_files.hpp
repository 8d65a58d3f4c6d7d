#pragma once

#include <string>

#include "common/base/posix.hpp"

// A process may be unable to make its ledger file at all: it runs as another user, or has a /tmp of
// its own. It must not be left out in silence, so it says so through a socket, which needs no file.

namespace vramledger {

// `folder` is the one for the ledger files. It never waits.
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
