#pragma once

#include <map>

#include "gate/judgement.hpp"

namespace vramledger {

struct result_origin {
  std::string file;
  std::string baselines;  // the folder that judged it; empty for the default
};

using result_origins = std::map<std::pair<std::string, std::string>, result_origin>;

struct stored_results {
  std::vector<case_result> entries;
  result_origins origins;  // by profile and name
};

// From files, and from the files in folders. Never empty.
stored_results load_results(const std::vector<std::string>& paths);

}  // namespace vramledger
