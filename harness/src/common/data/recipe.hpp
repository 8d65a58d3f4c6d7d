#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/data/program.hpp"

// What a recorded case stores about how it was made, so that it can be checked and recorded again.

namespace vramledger {

using param_values = std::map<std::string, std::int64_t>;

// The values at which a param may be recorded: those listed, or else any of a range.
struct param_choice {
  std::string name;
  std::string text;  // "64..512", "64..512:8" or "1,2,4"
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t stride = 1;
  std::vector<std::int64_t> listed;  // in ascending order
};

// An input file that is written for each run, with the params filled in. Both paths are relative to
// the program's folder.
struct deck_template {
  std::string from;
  std::string to;
};

// How a case is recorded. Its texts still hold each param as "{name}".
struct recipe {
  program watched;
  std::optional<double> timeout_seconds;
  std::vector<deck_template> templates;
  std::vector<param_choice> params;  // by name
};

// An upper limit for each figure, by names such as "pooled steady".
using figure_limits = std::map<std::string, std::int64_t>;

struct recording_facts {
  recipe made_by;
  std::vector<param_values> sizes;  // one for each run; `stale` is checked at the last
  std::string device;               // the profile of the card
  std::int64_t context = 0;  // the bytes of the program's context and the modules loaded with it
  bool is_outline = false;   // the script has only the program's peaks, and not each block
  figure_limits limits;      // at the last size; only of a case that is approximate
};

}  // namespace vramledger
