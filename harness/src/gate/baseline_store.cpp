#include "gate/baseline_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "base/limits.hpp"
#include "gate/figures_json.hpp"
#include "support/files.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr const char* damaged_remedy =
    "The baseline is damaged: restore it from version control, or delete it and run vramledger "
    "update";

// Without figures for these, a baseline that holds the exact gauges is damaged.
std::vector<gauge> gauges_always_stored() {
  std::vector<gauge> gauges;
  std::ranges::copy_if(all_gauges, std::back_inserter(gauges), [](gauge measure) {
    return presence_of(measure) == gauge_traits::presence::always;
  });
  return gauges;
}

// And without these, a script's profile is.
constexpr std::array profile_gauges{gauge::allocated, gauge::measured};

std::optional<baseline> load_file(const fs::path& file, std::span<const gauge> required) {
  std::error_code error;
  if (fs::symlink_status(file, error).type() == fs::file_type::not_found) return std::nullopt;
  baseline stored = parse_baseline(read_file(file, limits::stored_file_bytes), file);
  for (const gauge measure : required) {
    const figures& values = stored.figures[measure];
    if (values.known() && values[number::left] && stored.figures.taken_exact.known()) continue;
    throw input_error(fmt::format("{}: gauges.{}", file.string(), name_of(measure)),
                      "figures are missing", damaged_remedy);
  }
  return stored;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code missing;
  std::vector<fs::path> entries(fs::directory_iterator(folder, missing), fs::directory_iterator());
  std::ranges::sort(entries);
  return entries;
}

// One name for all updates, which take turns: what a killed one leaves, the next one reuses.
fs::path draft_of(const fs::path& file) {
  return file.parent_path() / ("." + file.filename().string() + ".new");
}

}  // namespace

fs::path baseline_store::file_of(std::string_view profile, std::string_view name) const {
  return root_ / file_stem_for(profile) / (file_stem_for(name) + ".json");
}

stored_baselines baseline_store::load(const std::string& name, const std::string& profile,
                                      bool is_program) const {
  stored_baselines stored;
  if (is_program) {
    stored.profile = load_file(file_of(profile, name), gauges_always_stored());
  } else {
    stored.portable = load_file(file_of(portable_profile, name), gauges_always_stored());
    stored.profile = load_file(file_of(profile, name), profile_gauges);
  }
  stored.hashes = {hash_of(stored.portable), hash_of(stored.profile)};
  return stored;
}

stored_baselines baseline_store::load_for(const measured_run& run) const {
  const std::optional<expectation>& expected = run.asked.expected;
  if (!expected) return load(run.name, run.device.profile, run.is_program);
  if (!expected->against) return {};
  // A variant or a rank is judged against its twin's same variant or rank, where there is one.
  const std::string variant = run.name.substr(std::min(run.name.find('['), run.name.size()));
  stored_baselines stored = load(*expected->against + variant, run.device.profile, run.is_program);
  if (stored.portable || stored.profile) return stored;
  return load(*expected->against, run.device.profile, run.is_program);
}

std::vector<std::string> baseline_store::profiles() const {
  std::vector<std::string> names;
  for (const fs::path& folder : entries_of(root_)) {
    if (fs::is_directory(folder) && folder.filename() != portable_profile)
      names.push_back(folder.filename());
  }
  return names;
}

std::vector<fs::path> baseline_store::files() const {
  std::vector<fs::path> found;
  for (const fs::path& folder : entries_of(root_)) {
    std::ranges::copy_if(entries_of(folder), std::back_inserter(found),
                         [](const fs::path& file) { return file.extension() == ".json"; });
  }
  return found;
}

descriptor baseline_store::lock() const {
  std::error_code error;
  fs::create_directories(root_, error);
  descriptor folder(error ? -1 : open(root_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || flock(folder.get(), LOCK_EX) != 0) {
    throw input_error(root_,
                      "cannot be opened for an update: " + (error ? error.message() : last_error()),
                      "Check the folder's permissions, or name another with --baselines");
  }
  return folder;
}

void baseline_store::write(const std::map<fs::path, std::string>& texts) {
  try {
    for (const auto& [file, text] : texts) write_file(draft_of(file), text, true);
    for (const auto& [file, text] : texts) {
      if (std::rename(draft_of(file).c_str(), file.c_str()) == 0) continue;
      throw input_error(file, "cannot be replaced: " + last_error(),
                        "Check the folder's permissions");
    }
  } catch (const input_error&) {
    std::error_code ignored;
    for (const auto& [file, text] : texts) fs::remove(draft_of(file), ignored);
    throw;
  }
}

std::string text_of(const baseline& stored) {
  return dump_json(to_json(stored));
}

std::string hash_of(const std::optional<baseline>& stored) {
  if (!stored) return "none";
  json figures = to_json(*stored);
  figures.erase("debt");
  return fmt::format("{:016x}", stable_hash(dump_json(figures)));
}

baseline parse_baseline(std::string_view text, const std::string& file) {
  json_node root = json_node::parse(text, file);
  root.set_remedy(damaged_remedy);
  return read_baseline(root);
}

}  // namespace vramledger
