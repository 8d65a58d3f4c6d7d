#pragma once

#include <filesystem>

#include "base/posix.hpp"
#include "data/recipe.hpp"

namespace vramledger {

// Keeps others that write decks for this folder waiting while the result lives, as tests do that
// run side by side.
[[nodiscard]] descriptor wait_for_turn_in(const std::filesystem::path& folder);

// A program's input file, written from a template for as long as this lives. A file that was in its
// place is set aside, and put back.
class written_deck {
 public:
  // Throws input_error.
  written_deck(const deck_template& paths, const std::filesystem::path& folder,
               const param_values& size);
  written_deck(const written_deck&) = delete;
  written_deck& operator=(const written_deck&) = delete;
  ~written_deck();

 private:
  void put_back() const noexcept;

  std::filesystem::path file_;
  std::filesystem::path set_aside_;
};

}  // namespace vramledger
