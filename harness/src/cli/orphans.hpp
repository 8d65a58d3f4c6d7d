#pragma once

#include "cli/options.hpp"
#include "common/data/case_spec.hpp"
#include "gate/baselines/baseline_store.hpp"

namespace vramledger {

// A baseline that belongs to none of the cases.
struct orphan {
  std::filesystem::path file;
  bool is_of_a_program = false;
  bool is_damaged = false;
};

// What exec, a benchmark or pytest stored has no case file to be found in, and is no orphan.
std::vector<orphan> orphans_in(const baseline_store& store, const std::vector<case_spec>& cases);

// A case that is no longer found gates nothing, so its baseline is mentioned. Empty if there is
// none, or if the command was given only some of the cases.
std::string note_on_orphans(const options& given, const baseline_store& store,
                            const std::vector<case_spec>& cases);

// Whether the file is named for this case. A program may have any ranks and processes.
bool is_named_for(const case_spec& spec, const std::filesystem::path& file);

}  // namespace vramledger
