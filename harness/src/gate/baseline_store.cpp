#include "gate/baseline_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cctype>
#include <charconv>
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

// And without these, a script's profile is. It holds no others.
constexpr std::array profile_gauges{gauge::allocated, gauge::measured};

bool is_there(const fs::path& file) {
  std::error_code error;
  return fs::symlink_status(file, error).type() != fs::file_type::not_found;
}

// File names are ASCII, since all other bytes are percent-encoded.
std::string in_lower_case(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  return name;
}

// For a name whose file would differ from another's only in case, as some file systems forbid.
std::string second_stem_for(std::string_view name) {
  return fmt::format("{}~{:016x}", file_stem_for(name), stable_hash(name));
}

enum class part { portable, scripts_profile, program, scope };

std::string_view owner_of(part kind) {
  if (kind == part::scope) return "benchmark or test";
  return kind == part::program ? "program" : "script";
}

// What a file in a device's folder is, as far as it tells. The first release stored a scope and a
// program alike, so either may take such a file.
part kind_of(const baseline& stored, part wanted) {
  if (stored.from_scope) return part::scope;
  if (stored.given) return part::program;
  if (wanted == part::scripts_profile) return holds_all_gauges(stored) ? part::program : wanted;
  return stored.figures.gauges.size() == profile_gauges.size() ? part::scripts_profile : wanted;
}

void require_part(const baseline& stored, part wanted, const fs::path& file) {
  if (const part found = kind_of(stored, wanted); wanted != part::portable && found != wanted) {
    throw input_error(
        file,
        fmt::format("this baseline is of a {}, and a {} of the same name would share it",
                    owner_of(found), owner_of(wanted)),
        "Give one of them another name, or delete the file if its owner is gone");
  }
  const std::vector<gauge> required =
      wanted == part::scripts_profile ? std::vector(profile_gauges.begin(), profile_gauges.end())
                                      : gauges_always_stored();
  for (const gauge measure : required) {
    const figures& values = stored.figures[measure];
    if (values.known() && values[number::left] && stored.figures.taken_exact.known()) continue;
    throw input_error(fmt::format("{}: gauges.{}", file.string(), name_of(measure)),
                      "figures are missing", damaged_remedy);
  }
}

std::optional<baseline> load_file(const fs::path& file, const std::string& name, part wanted) {
  if (!is_there(file)) return std::nullopt;
  baseline stored = parse_baseline(read_file(file, limits::stored_file_bytes), file);
  if (stored.name != name) {
    // A file system that ignores case has given us "Heat.json" for "heat.json".
    if (in_lower_case(stored.name) == in_lower_case(name)) return std::nullopt;
    throw input_error(
        file, fmt::format("this is the baseline of {}, not of {}", quote(stored.name), quote(name)),
        "If that case was renamed, change \"name\" in this file too. Otherwise delete it and run "
        "vramledger update");
  }
  require_part(stored, wanted, file);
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

// A link stays a link: people use them to let two cards share their baselines.
std::map<fs::path, std::string> with_links_followed(const std::map<fs::path, std::string>& texts) {
  std::map<fs::path, std::string> targets;
  for (const auto& [file, text] : texts) {
    const auto [target, is_new] =
        targets.try_emplace(fs::weakly_canonical(fs::absolute(file)), text);
    if (is_new || target->second == text) continue;
    throw input_error(file, "a link makes this one file with another, which gets other figures",
                      "Update one of them at a time, or replace the link with a file");
  }
  return targets;
}

}  // namespace

fs::path baseline_store::file_of(std::string_view profile, std::string_view name) const {
  const fs::path folder = root_ / file_stem_for(profile);
  const fs::path second = folder / (second_stem_for(name) + ".json");
  std::error_code unknown;
  return fs::exists(second, unknown) ? second : folder / (file_stem_for(name) + ".json");
}

fs::path baseline_store::claim(std::string_view profile, std::string_view name) {
  fs::path file = file_of(profile, name);
  const auto [folder, is_unread] = claimed_.try_emplace(file.parent_path());
  std::multimap<std::string, std::string>& names = folder->second;
  if (is_unread) {
    for (const fs::path& entry : entries_of(file.parent_path()))
      names.emplace(in_lower_case(entry.filename()), entry.filename());
  }
  const std::string wanted = file.filename();
  const auto [first, last] = names.equal_range(in_lower_case(wanted));
  const bool is_ours_or_free = first == last || std::any_of(first, last, [&](const auto& taken) {
                                 return taken.second == wanted;
                               });
  if (!is_ours_or_free) return file.parent_path() / (second_stem_for(name) + ".json");
  names.emplace(in_lower_case(wanted), wanted);
  return file;
}

stored_baselines baseline_store::load(const std::string& name, const measured_run& run) const {
  const std::string& profile = run.device.profile;
  stored_baselines stored{.file = file_of(run.is_program ? profile : portable_profile, name)};
  if (run.is_program) {
    stored.profile = load_file(stored.file, name, run.is_scope ? part::scope : part::program);
  } else {
    stored.portable = load_file(stored.file, name, part::portable);
    stored.profile = load_file(file_of(profile, name), name, part::scripts_profile);
  }
  stored.hashes = {hash_of(stored.portable), hash_of(stored.profile)};
  return stored;
}

stored_baselines baseline_store::load_for(const measured_run& run) const {
  const std::optional<expectation>& expected = run.asked.expected;
  if (!expected) return load(run.name, run);
  if (!expected->against) return {};
  // A variant or a rank is judged against its twin's same variant or rank, where there is one.
  const std::string variant = run.name.substr(std::min(run.name.find('['), run.name.size()));
  stored_baselines stored = load(*expected->against + variant, run);
  if (stored.portable || stored.profile) return stored;
  return load(*expected->against, run);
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

std::int64_t baseline_store::ranks_of(std::string_view profile, const std::string& name) const {
  const std::string before_rank = file_stem_for(name + "[rank=");
  std::int64_t ranks = 0;
  for (const fs::path& file : entries_of(root_ / file_stem_for(profile))) {
    const std::string stem = file.stem();
    if (!stem.starts_with(before_rank)) continue;
    int rank = 0;
    std::from_chars(stem.data() + before_rank.size(), stem.data() + stem.size(), rank);
    ranks = std::max(ranks, std::int64_t{rank} + 1);
  }
  return ranks;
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

void baseline_store::write(const std::map<fs::path, std::string>& texts_by_name) {
  const std::map<fs::path, std::string> texts = with_links_followed(texts_by_name);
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

bool holds_all_gauges(const baseline& stored) {
  return stored.figures[gauge::managed].known();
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
