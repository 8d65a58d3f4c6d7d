#include "report/history/history.hpp"

#include <algorithm>
#include <map>

#include "common/support/error.hpp"
#include "common/support/files.hpp"
#include "gate/baselines/baseline_store.hpp"
#include "report/history/git_revisions.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

bool is_a_baseline(const fs::path& file) {
  return std::distance(file.begin(), file.end()) == 2 && file.extension() == ".json";
}

// `measured` counts the bytes of the exact gauges again, so the larger of the two stands for both.
std::map<check, double> debt_bytes(const std::vector<debt_entry>& debts) {
  std::map<std::pair<check, bool>, double> sums;
  std::map<check, double> bytes;
  for (const debt_entry& debt : debts) {
    if (!counts_bytes(debt.measure)) continue;
    const double sum = sums[{debt.raised, is_exact(debt.measure)}] += debt.value;
    bytes[debt.raised] = std::max(bytes[debt.raised], sum);
  }
  return bytes;
}

// Takes the gated figures, in which a pool counts by its live blocks and not by its chunks.
void take_figures(const baseline& stored, history_point& point, baseline_history& result) {
  const measurement& all = stored.figures;
  const bool is_exact_part = holds_all_gauges(stored);
  const figures& taken = is_exact_part ? all.taken_exact : all.taken_measured;
  point.steady = taken[number::steady];
  point.peak = taken[number::peak];
  result.name = stored.name;
  result.what = is_exact_part ? "allocated" : "measured";
  if (all.sets_pools_aside) result.what += ", with the live blocks of pools";
  for (const debt_entry& debt : stored.debt) point.debts.push_back(describe(debt));
  point.debt = debt_bytes(stored.debt);
}

void mark_as_damaged(history_point& point, std::string why) {
  point.found = history_point::state::damaged;
  point.damage = std::move(why);
}

// One file's points so far.
class file_history {
 public:
  explicit file_history(const fs::path& file)
      : result{.name = name_of_stem(file.stem().string()), .profile = file.parent_path()},
        file_(file) {}

  void add_deletion(history_point point) {
    point.found = history_point::state::deleted;
    result.points.push_back(std::move(point));
    latest_text_.reset();
  }

  void add(history_point point, const std::optional<std::string>& text) {
    try {
      if (text) take_figures(parse_baseline(*text, file_), point, result);
      if (!text) mark_as_damaged(point, "git cannot read this revision");
    } catch (const input_error& error) {
      // The remedy is about a file that can be fixed, which an old revision is not.
      mark_as_damaged(point, std::string(error.without_remedy()));
    }
    result.points.push_back(std::move(point));
    latest_text_ = text;
  }

  void add_if_not_committed(const fs::path& on_disk) {
    const history_point point{.subject = "(not committed)"};
    std::error_code unknown;
    if (!fs::exists(on_disk, unknown)) {
      if (latest_text_) add_deletion(point);
      return;
    }
    std::string text = read_file(on_disk, limits::stored_file_bytes);
    // A checkout may have changed the line ends.
    std::erase(text, '\r');
    if (latest_text_) std::erase(*latest_text_, '\r');
    if (text != latest_text_) add(point, text);
  }

  baseline_history result;

 private:
  std::string file_;
  std::optional<std::string> latest_text_;
};

history_point point_of(const commit_facts& commit) {
  return {.commit = commit.id, .date = commit.date, .subject = commit.subject};
}

std::map<std::string, file_history> chosen_files(const fs::path& baselines,
                                                 const git_revisions& git,
                                                 const name_filter& choose) {
  std::map<std::string, file_history> files;
  for (const file_revision& each : git.all()) {
    if (is_a_baseline(each.file)) files.try_emplace(each.file, each.file);
  }
  for (const fs::path& file : baseline_store(baselines).files()) {
    const fs::path inside = file.parent_path().filename() / file.filename();
    files.try_emplace(inside, inside);
  }
  std::set<std::string> names;
  for (const auto& [file, each] : files) names.insert(each.result.name);
  const std::set<std::string> chosen = choose(names);
  std::erase_if(files,
                [&](const auto& entry) { return !chosen.contains(entry.second.result.name); });
  return files;
}

}  // namespace

history history_of(const fs::path& baselines, const name_filter& choose) {
  const git_revisions git(baselines);
  std::map<std::string, file_history> files = chosen_files(baselines, git, choose);
  std::vector<const file_revision*> revisions;
  std::vector<std::string> blobs;
  for (const file_revision& each : git.all()) {
    if (!files.contains(each.file)) continue;
    revisions.push_back(&each);
    if (!each.blob.empty()) blobs.push_back(each.blob);
  }

  auto next = revisions.begin();
  const auto add_deletions = [&] {
    for (; next != revisions.end() && (*next)->blob.empty(); ++next)
      files.at((*next)->file).add_deletion(point_of((*next)->commit));
  };
  git.read(blobs, [&](const std::optional<std::string>& text) {
    add_deletions();
    files.at((*next)->file).add(point_of((*next)->commit), text);
    ++next;
  });
  add_deletions();

  history all{.gap = git.gap()};
  for (auto& [file, each] : files) {
    each.add_if_not_committed(baselines / file);
    all.baselines.push_back(std::move(each.result));
  }
  std::ranges::stable_sort(all.baselines, {}, [](const baseline_history& each) {
    return std::pair(std::string_view(each.name), each.profile != portable_profile);
  });
  return all;
}

std::optional<trend> trend_of(const baseline_history& stored, figure history_point::*level) {
  std::optional<trend> found;
  for (const history_point& point : stored.points) {
    const figure& value = point.*level;
    if (!value) continue;
    if (!found) found = trend{.first = *value, .last = *value};
    found->rises += *value > found->last ? 1 : 0;
    found->falls += *value < found->last ? 1 : 0;
    found->largest_rise = std::max(found->largest_rise, *value - found->last);
    found->last = *value;
  }
  return found;
}

}  // namespace vramledger
