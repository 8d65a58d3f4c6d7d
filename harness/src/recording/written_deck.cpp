#include "recording/written_deck.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "base/limits.hpp"
#include "script/recipe_reader.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace vramledger {

namespace fs = std::filesystem;

// A file system without locks leaves the runs to themselves.
descriptor wait_for_turn_in(const fs::path& folder) {
  descriptor lock(open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(lock.get(), LOCK_EX);
  return lock;
}

written_deck::written_deck(const deck_template& paths, const fs::path& folder,
                           const param_values& size)
    : file_(folder / with_values(paths.to, size)),
      set_aside_(file_.string() + ".before-vramledger") {
  const fs::path from = folder / paths.from;
  const std::string text = with_values(read_file(from, limits::case_file_bytes), size);
  std::error_code unknown;
  if (fs::weakly_canonical(from, unknown) == fs::weakly_canonical(file_, unknown) ||
      fs::is_directory(file_, unknown))
    throw input_error(file_, "this is the template itself, or a folder",
                      "Name the file that the program reads after the colon");
  if (fs::exists(fs::symlink_status(set_aside_, unknown))) {
    throw input_error(set_aside_, "a run that was killed has left this file aside",
                      "Move it back to " + file_.filename().string() + ", or delete it");
  }
  if (std::rename(file_.c_str(), set_aside_.c_str()) != 0 && errno != ENOENT)
    throw input_error(file_, "cannot be set aside: " + last_error(),
                      "Check the folder's permissions");
  try {
    write_file(file_, text);
    fs::permissions(file_, fs::status(from, unknown).permissions(), unknown);  // it may be a script
  } catch (const input_error&) {
    put_back();
    throw;
  }
}

written_deck::~written_deck() {
  put_back();
}

void written_deck::put_back() const noexcept {
  if (std::rename(set_aside_.c_str(), file_.c_str()) != 0) unlink(file_.c_str());
}

}  // namespace vramledger
