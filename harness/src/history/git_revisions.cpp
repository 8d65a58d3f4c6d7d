#include "history/git_revisions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/limits.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

// One call of git, whose output is kept in files.
class git_call {
 public:
  git_call(const fs::path& folder, std::vector<std::string> words, const std::string& input = "") {
    write_file(scratch_.path() / "input", input);
    words.insert(words.begin(), {"git", "-C", folder});
    end_ = run_process({.command = std::move(words),
                        .output_file = scratch_.path() / "output",
                        .error_file = scratch_.path() / "errors",
                        .input_file = scratch_.path() / "input"});
  }

  [[nodiscard]] bool went_well() const { return end_.clean(); }
  [[nodiscard]] fs::path output_file() const { return scratch_.path() / "output"; }
  [[nodiscard]] std::string output() const { return read_file(output_file(), 4 * gib); }

  [[nodiscard]] std::string complaint() const {
    std::string first_line;
    std::getline(std::ifstream(scratch_.path() / "errors"), first_line);
    return first_line.empty() ? "git " + end_.describe() : first_line;
  }

 private:
  temporary_folder scratch_;
  ending end_;
};

bool is_no_blob(const std::string& id) {
  return id.find_first_not_of('0') == std::string::npos;
}

}  // namespace

git_revisions::git_revisions(fs::path folder) : folder_(std::move(folder)) {
  const git_call shallow(folder_, {"rev-parse", "--is-shallow-repository"});
  if (!shallow.went_well()) {
    gap_ = fmt::format("{} has no history in git, so only its files are shown ({})",
                       folder_.string(), shallow.complaint());
    return;
  }
  // Each setting that could change the form of the output is given.
  const git_call log(folder_,
                     {"log", "-z", "--format=commit %h%x00%cs%x00%s", "--raw", "--no-abbrev",
                      "--first-parent", "-m", "--root", "--no-renames", "--no-follow", "--relative",
                      "--no-show-signature", "--no-color", "--encoding=UTF-8", "--", "."});
  const std::string commits = log.output();
  if (commits.empty() && !log.went_well()) {
    gap_ = "git shows no commits, so only the files are shown (" + log.complaint() + ")";
    return;
  }
  read_log(commits);
  if (!log.went_well()) {
    gap_ = "git could not read all commits, so older ones are missing (" + log.complaint() + ")";
  } else if (shallow.output().starts_with("true")) {
    gap_ = "this is a shallow clone, so older commits are missing. Run git fetch --unshallow";
  }
}

// A commit's three fields are followed by two for each file: ":MODE MODE OLD NEW STATUS", and its
// path.
void git_revisions::read_log(std::string_view log) {
  constexpr std::size_t short_id = 8;
  const std::vector<std::string> fields = split(log, '\0');
  commit_facts commit;
  for (std::size_t at = 0; at + 1 < fields.size();) {
    std::istringstream words(fields[at]);
    std::string first;
    words >> first;
    if (first == "commit" && at + 2 < fields.size()) {
      words >> commit.id;
      commit = {commit.id.substr(0, short_id), fields[at + 1], fields[at + 2]};
      at += 3;
      continue;
    }
    std::string mode;
    std::string old_blob;
    std::string blob;
    words >> mode >> old_blob >> blob;
    constexpr std::string_view link_mode = "120000";  // its history is that of its target
    if (mode != link_mode)
      revisions_.push_back({commit, fields[at + 1], is_no_blob(blob) ? "" : blob});
    at += 2;
  }
  std::ranges::reverse(revisions_);
}

// Each answer is "ID blob SIZE" and the text, or "ID missing". One call reads them all, but git
// gives up at a corrupt object, and must then be asked again for the rest.
void git_revisions::read(const std::vector<std::string>& blobs,
                         const std::function<void(const std::optional<std::string>&)>& take) const {
  for (std::size_t next = 0; next < blobs.size();) {
    const git_call batch(folder_, {"cat-file", "--batch"},
                         join(std::span(blobs).subspan(next), "\n") + "\n");
    std::ifstream answers(batch.output_file(), std::ios::binary);
    for (bool is_alive = true; is_alive && next < blobs.size(); ++next) {
      std::string head;
      std::getline(answers, head);
      std::string id;
      std::string type;
      std::int64_t size = 0;
      std::istringstream(head) >> id >> type >> size;
      std::string text(std::clamp<std::int64_t>(size, 0, limits::stored_file_bytes), '\0');
      if (type == "blob")
        answers.read(text.data(), std::ssize(text)).ignore(size - std::ssize(text) + 1);
      is_alive = answers.good();
      take(is_alive && type == "blob" ? std::optional(text) : std::nullopt);
    }
  }
}

}  // namespace vramledger
