#pragma once

#include "cli/options.hpp"
#include "common/data/case_spec.hpp"
#include "gate/baselines/baseline_store.hpp"

// Finds the baselines that have lost their cases.

namespace vramledger {

// A baseline that belongs to none of the cases.
struct orphan {
  std::filesystem::path file;
  bool is_of_a_program = false;
  bool is_damaged = false;
};

// The baselines of exec, benchmarks and pytest have no case files, and are never orphans.
std::vector<orphan> orphans_in(const baseline_store& store, const std::vector<case_spec>& cases);

// A case that has vanished gates nothing, so a run reports the baseline that it has left.
struct orphan_note {
  std::string text;  // empty if there is no orphan, or if only some of the cases were selected
  // Only if "cases" itself was run. Folders of other names may share one baselines folder.
  bool prevents_a_pass = false;
};

orphan_note note_on_orphans(const options::selection& given, const baseline_store& store,
                            const std::vector<case_spec>& cases);

// Whether the file is named for this case. For a program, the name may go on with a rank or a
// process.
bool is_named_for(const case_spec& spec, const std::filesystem::path& file);

}  // namespace vramledger
