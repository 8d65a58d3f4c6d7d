#include "measure/launch/stragglers.hpp"

#include <algorithm>
#include <csignal>

#include "common/support/text.hpp"
#include "ledger/file/reader.hpp"

namespace vramledger {
namespace {

constexpr double seconds_for_users_of_cuda = 30;
constexpr double seconds_for_others = 10;

bool is_still_using_cuda(const std::filesystem::path& file) {
  const std::optional<process_facts> process = read_facts(file);
  if (!process || process->started_driver == 0 || process->ended != 0) return false;
  // Python's idle workers, such as those of a compiler, have often started the driver.
  const bool is_idle_worker = process->runs_python != 0 && process->cards[0].name.view().empty();
  return !is_idle_worker && process->pid > 0 && kill(static_cast<pid_t>(process->pid), 0) == 0;
}

}  // namespace

bool is_cuda_still_used(const std::filesystem::path& ledger_folder) {
  return std::ranges::any_of(ledger_files_in(ledger_folder), is_still_using_cuda);
}

bool stragglers::are_worth_waiting_for(const ending& end, double seconds,
                                       const std::set<pid_t>& orphans) {
  if (!end.clean()) return false;
  use_cuda_ = is_cuda_still_used(ledger_folder_);
  other_names_.clear();
  if (!use_cuda_ && orphans.empty()) return false;
  const double longest_wait = use_cuda_ ? seconds_for_users_of_cuda : seconds_for_others;
  if (seconds < std::min(longest_wait, timeout_seconds_.value_or(longest_wait))) return true;
  for (const pid_t orphan : orphans) other_names_.push_back(quote(name_of_process(orphan)));
  return false;
}

}  // namespace vramledger
