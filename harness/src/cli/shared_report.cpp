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

// The results in the folder's files that have this first line, by rank. Others are of older jobs.
std::map<int, std::string> shares_in(const fs::path& folder, const std::string& first_line) {
  std::map<int, std::string> shares;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::optional<int> rank = parse_index(file.path().filename().string());
    if (!rank) continue;
    const std::string text = read_file(file.path(), limits::stored_file_bytes);
    if (text.starts_with(first_line)) shares[*rank] = text.substr(first_line.size());
  }
  return shares;
}

// So that the ranks that are there don't pass for the whole job.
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
  // A pid would not do, since those repeat from node to node.
  const std::string draft_suffix = fmt::format("rank{}", position.rank);
  replace_files({{folder / std::to_string(position.rank), first_line + results_to_json(own)}},
                draft_suffix);

  // Another rank may add its share while we write, and we may then replace its newer report. So
  // whoever writes looks again afterwards, and the last one to write has them all.
  for (std::map<int, std::string> written;;) {
    std::map<int, std::string> shares = shares_in(folder, first_line);
    if (shares == written) return;
    std::vector<case_result> all;
    for (const auto& [rank, text] : shares) {
      std::ranges::move(parse_results(text, folder / std::to_string(rank)),
                        std::back_inserter(all));
    }
    // A file with one share may well be that rank's alone.
    if (shares.size() > 1 && std::ssize(shares) < position.size)
      all.push_back(absent_ranks(std::ssize(shares), position.size));
    replace_files({{file, render(all)}}, draft_suffix);
    written = std::move(shares);
  }
}

}  // namespace vramledger
