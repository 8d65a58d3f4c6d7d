#pragma once

#include <map>

#include "gate/judgement.hpp"

namespace vramledger {

struct stored_results {
  std::vector<case_result> entries;
  std::map<std::pair<std::string, std::string>, std::string> files;  // by profile and name
};

// From files, and from the files in folders. Never empty.
stored_results load_results(const std::vector<std::string>& paths);

}  // namespace vramledger
