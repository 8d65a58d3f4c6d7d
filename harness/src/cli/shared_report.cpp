#include "cli/shared_report.hpp"

#include <fmt/core.h>

#include <map>

#include "common/base/hash.hpp"
#include "common/base/job_position.hpp"
#include "common/base/limits.hpp"
#include "common/support/files.hpp"
#include "report/result_json.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

// The first line of each file identifies its job. Files with another first line are left from older
// jobs.
std::map<int, std::string> results_by_rank_in(const fs::path& folder,
                                              const std::string& first_line) {
  std::map<int, std::string> by_rank;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::optional<int> rank = parse_index(file.path().filename().string());
    if (!rank) continue;
    const std::string text = read_file(file.path(), limits::stored_file_bytes);
    if (text.starts_with(first_line)) by_rank[*rank] = text.substr(first_line.size());
  }
  return by_rank;
}

// An entry that keeps a report of only some ranks from passing for the whole job.
case_result absent_ranks(std::int64_t present, int size) {
  case_result result{.run = {.name = "(absent ranks)", .case_name = "(absent ranks)"}};
  cut_short(result.run,
            fmt::format("only {} of the job's {} ranks have written to this report. See "
                        "the output of the others, and that all nodes share the folder",
                        present, size));
  return result;
}

}  // namespace

void add_to_shared_report(const fs::path& file, std::span<const case_result> own,
                          const std::function<std::string(std::span<const case_result>)>& render) {
  const job_position position = position_in_job().value_or(job_position{});
  const fs::path folder = file.parent_path() / ".vramledger-ranks" / file.filename();
  const std::string first_line = fmt::format(
      "job {:016x} of {}\n", stable_hash(identity_of_job().value_or("")), position.size);
  // Name the draft for the rank, since two nodes may have the same pid.
  const std::string draft_suffix = fmt::format("rank{}", position.rank);
  replace_files({{folder / std::to_string(position.rank), first_line + results_to_json(own)}},
                draft_suffix);

  // Another rank may add its results while we write, and we may then overwrite its newer report. So
  // each writer reads the folder again afterwards, and repeats until nothing has changed.
  for (std::map<int, std::string> written;;) {
    std::map<int, std::string> by_rank = results_by_rank_in(folder, first_line);
    if (by_rank == written) return;
    std::vector<case_result> all;
    for (const auto& [rank, text] : by_rank) {
      std::ranges::move(parse_results(text, folder / std::to_string(rank)),
                        std::back_inserter(all));
    }
    // One rank alone is not incomplete: the user may have given each rank its own file.
    if (by_rank.size() > 1 && std::ssize(by_rank) < position.size)
      all.push_back(absent_ranks(std::ssize(by_rank), position.size));
    replace_files({{file, render(all)}}, draft_suffix);
    written = std::move(by_rank);
  }
}

}  // namespace vramledger
