#pragma once

#include "common/base/posix.hpp"
#include "common/data/measured_run.hpp"
#include "common/data/recipe.hpp"
#include "predict/recording/folder_mirror.hpp"

namespace vramledger {

// A program's input files, written from templates for one run. They lie in a mirror of its folder,
// so the user's own stay as they are, whoever reads or saves them meanwhile.
class private_decks {
 public:
  // Throws input_error.
  private_decks(const std::vector<deck_template>& templates, const std::filesystem::path& folder,
                const param_values& size);

  // Has it start in the mirror, and leads the absolute paths that it is given there too.
  void redirect(program& watched) const;
  // Gives its lines their real paths, and adds a fault if it went past the mirror.
  void finish(measured_run& run) const;

 private:
  [[nodiscard]] std::string redirected(const std::string& text) const;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> decks_;  // where the user's are
  folder_mirror mirror_;
  descriptor opens_of_written_;
  descriptor opens_of_originals_;
};

}  // namespace vramledger
