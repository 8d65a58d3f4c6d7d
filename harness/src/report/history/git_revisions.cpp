#include "report/history/git_revisions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <sstream>

#include "common/base/limits.hpp"
#include "common/support/files.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

// These variables would point git to another repository or history, as happens inside a hook, or
// change what a path means. Git's configuration is kept, since it may hold safe.directory.
constexpr std::array misleading_variables{"GIT_DIR",
                                          "GIT_WORK_TREE",
                                          "GIT_IMPLICIT_WORK_TREE",
                                          "GIT_COMMON_DIR",
                                          "GIT_INDEX_FILE",
                                          "GIT_OBJECT_DIRECTORY",
                                          "GIT_SHALLOW_FILE",
                                          "GIT_GRAFT_FILE",
                                          "GIT_REPLACE_REF_BASE",
                                          "GIT_NO_REPLACE_OBJECTS",
                                          "GIT_GLOB_PATHSPECS",
                                          "GIT_NOGLOB_PATHSPECS",
                                          "GIT_ICASE_PATHSPECS"};

// One call of git, with its output in temporary files. Use only plumbing commands, which ignore the
// user's settings for log, diff and colors.
class git_call {
 public:
  git_call(const std::vector<std::string>& git, std::vector<std::string> words,
           const std::string& input = "") {
    write_file(scratch_.path() / "input", input);
    words.insert(words.begin(), git.begin(), git.end());
    end_ = run_process(
        {.command = std::move(words),
         .output_file = scratch_.path() / "output",
         .error_file = scratch_.path() / "errors",
         .input_file = scratch_.path() / "input",
         .unset_variables = {misleading_variables.begin(), misleading_variables.end()}});
  }

  [[nodiscard]] bool succeeded() const { return end_.clean(); }
  [[nodiscard]] fs::path output_file() const { return scratch_.path() / "output"; }
  [[nodiscard]] std::string output() const { return read_file(output_file(), 4 * gib); }

  [[nodiscard]] std::string error_message() const {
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

// How to call git for the repository that holds the folder. GIT_DIR counts only where git finds
// none by itself, as in a work tree that has no .git.
std::vector<std::string> git_for(const fs::path& folder) {
  std::vector<std::string> git{
      "git", "-C", folder, "--literal-pathspecs", "-c", "core.useReplaceRefs=true"};
  const std::string_view repository = environment("GIT_DIR");
  if (repository.empty() || git_call(git, {"rev-parse", "--git-dir"}).succeeded()) return git;
  const std::string_view work_tree = environment("GIT_WORK_TREE");
  git.insert(git.end(), {"--git-dir", fs::absolute(repository), "--work-tree",
                         fs::absolute(work_tree.empty() ? "." : work_tree)});
  return git;
}

struct listed_commits {
  std::map<std::string, commit_facts> by_id;
  std::string with_first_parents;  // a line for each, the newest first
};

constexpr const char* commit_format = "--format=%x00%H%x00%P%x00%cs%x00%s%x00";

// Each commit is git's own heading, followed by the four fields of commit_format.
listed_commits commits_in(std::string_view list) {
  constexpr std::size_t short_id = 8;
  const std::vector<std::string> fields = split(list, '\0');
  listed_commits commits;
  for (std::size_t at = 0; at + 5 < fields.size(); at += 5) {
    const std::string& id = fields[at + 1];
    const std::string first_parent = split(fields[at + 2], ' ').front();
    commits.by_id[id] = {
        .id = id.substr(0, short_id), .date = fields[at + 3], .subject = fields[at + 4]};
    commits.with_first_parents +=
        fmt::format("{}{}{}\n", id, first_parent.empty() ? "" : " ", first_parent);
  }
  return commits;
}

// A commit's id is followed by two fields for each file: ":MODE MODE OLD NEW STATUS", and its path.
std::vector<file_revision> revisions_in(std::string_view changes, const listed_commits& commits) {
  const std::vector<std::string> fields = split(changes, '\0');
  std::vector<file_revision> revisions;
  commit_facts commit;
  for (std::size_t at = 0; at + 2 < fields.size(); ++at) {
    if (const auto listed = commits.by_id.find(fields[at]); listed != commits.by_id.end()) {
      commit = listed->second;
      continue;
    }
    std::string old_mode;
    std::string mode;
    std::string old_blob;
    std::string blob;
    std::istringstream(fields[at]) >> old_mode >> mode >> old_blob >> blob;
    const std::string& file = fields[++at];
    constexpr std::string_view link_mode =
        "120000";  // a symbolic link, whose target has the history
    if (mode != link_mode)
      revisions.push_back({.commit = commit, .file = file, .blob = is_no_blob(blob) ? "" : blob});
  }
  std::ranges::reverse(revisions);
  return revisions;
}

}  // namespace

git_revisions::git_revisions(const fs::path& folder) : git_(git_for(folder)) {
  const git_call shallow(git_, {"rev-parse", "--is-shallow-repository"});
  if (!shallow.succeeded()) {
    gap_ = fmt::format("{} has no history in git, so only its files are shown ({})",
                       folder.string(), shallow.error_message());
    return;
  }
  const git_call list(
      git_, {"rev-list", "--first-parent", commit_format, "--encoding=UTF-8", "HEAD", "--", "."});
  const listed_commits commits = commits_in(list.output());
  if (commits.by_id.empty() && !list.succeeded()) {
    gap_ = "git shows no commits, so only the files are shown (" + list.error_message() + ")";
    return;
  }
  const git_call changes(git_,
                         {"diff-tree", "--stdin", "-z", "-r", "--root", "--raw", "--no-abbrev",
                          "--no-renames", "--relative", "--", "."},
                         commits.with_first_parents);
  revisions_ = revisions_in(changes.output(), commits);
  if (const git_call& failed = list.succeeded() ? changes : list; !failed.succeeded()) {
    gap_ = "git could not read all commits, so older ones are missing (" + failed.error_message() +
           ")";
  } else if (shallow.output().starts_with("true")) {
    gap_ = "this is a shallow clone, so older commits are missing. Run git fetch --unshallow";
  }
}

// Each answer is "ID blob SIZE" and the text, or "ID missing". One call reads them all, but git
// gives up at a corrupt object, and must then be asked again for the rest.
void git_revisions::read(const std::vector<std::string>& blobs,
                         const std::function<void(const std::optional<std::string>&)>& take) const {
  for (std::size_t next = 0; next < blobs.size();) {
    const git_call batch(git_, {"cat-file", "--batch"},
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
