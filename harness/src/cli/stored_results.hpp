#pragma once

#include <map>

#include "gate/judgement.hpp"

// Loads result files, for `report` and `update --from`.

namespace vramledger {

struct result_origin {
  std::string file;
  std::string baselines;  // the folder that judged it; empty for the default
};

struct result_key {
  std::string profile;
  std::string name;
  auto operator<=>(const result_key&) const = default;
};

using result_origins = std::map<result_key, result_origin>;

struct stored_results {
  std::vector<case_result> entries;
  result_origins origins;
};

// Reads the files, and the files in the folders. Throws input_error if they hold no result.
stored_results load_results(const std::vector<std::string>& paths);

}  // namespace vramledger
