#pragma once

#include "common/base/posix.hpp"
#include "common/data/measured_run.hpp"
#include "common/data/recipe.hpp"
#include "predict/recording/folder_mirror.hpp"

namespace vramledger {

// A program's input files (decks), written from templates for one run. They lie in a mirror of its
// folder, so the user's own files never change, whoever reads or saves them meanwhile.
class private_decks {
 public:
  // Throws input_error.
  private_decks(const std::vector<deck_template>& templates, const std::filesystem::path& folder,
                const param_values& size);

  // Makes the program start in the mirror, and points the absolute paths that it is given there
  // too.
  void redirect(program& watched) const;
  // Restores the real paths of the run's source lines. Adds a fault if the program did not read the
  // deck that was written for it.
  void finish(measured_run& run) const;

 private:
  [[nodiscard]] std::string redirected(const std::string& text) const;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> decks_;  // the paths outside the mirror
  folder_mirror mirror_;
  descriptor opens_of_written_;
  descriptor opens_of_originals_;
};

}  // namespace vramledger
