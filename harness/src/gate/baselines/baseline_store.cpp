#include "gate/baselines/baseline_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <nlohmann/json.hpp>

#include "common/base/hash.hpp"
#include "common/base/limits.hpp"
#include "common/data/job_ranks.hpp"
#include "common/support/files.hpp"
#include "gate/formats/file_keys.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr const char* damaged_remedy =
    "The baseline is damaged: restore it from version control, or delete it and run vramledger "
    "update";

// A baseline that holds the exact gauges is damaged if it lacks one of these.
std::vector<gauge> gauges_always_stored() {
  std::vector<gauge> gauges;
  std::ranges::copy_if(all_gauges, std::back_inserter(gauges), [](gauge measure) {
    return presence_of(measure) == gauge_traits::presence::always;
  });
  return gauges;
}

// A script's profile holds exactly these gauges.
constexpr std::array profile_gauges{gauge::allocated, gauge::measured};

bool file_exists(const fs::path& file) {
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
std::string hashed_stem_for(std::string_view name) {
  return fmt::format("{}~{:016x}", file_stem_for(name), stable_hash(name));
}

enum class baseline_kind { portable, script_profile, program, scope, rank_without_gpu };

std::string_view noun_for(baseline_kind kind) {
  if (kind == baseline_kind::scope) return "benchmark or test";
  return kind == baseline_kind::program ? "program" : "script";
}

// For a file in a device profile's folder.
baseline_kind kind_of(const baseline& stored, baseline_kind wanted) {
  if (!holds_all_gauges(stored) && !stored.given && !stored.from_scope)
    return baseline_kind::script_profile;
  if (stored.figures.lacks(missing_fact::kind) && wanted == baseline_kind::scope) return wanted;
  return stored.from_scope ? baseline_kind::scope : baseline_kind::program;
}

void require_kind(const baseline& stored, baseline_kind wanted, const fs::path& file) {
  if (wanted == baseline_kind::rank_without_gpu) return;  // it has no figures
  if (const baseline_kind found = kind_of(stored, wanted);
      wanted != baseline_kind::portable && found != wanted) {
    throw input_error(
        file,
        fmt::format("this baseline is of a {}, and a {} of the same name would share it",
                    noun_for(found), noun_for(wanted)),
        "Give one of them another name, or delete the file if its owner is gone");
  }
  const std::vector<gauge> required =
      wanted == baseline_kind::script_profile
          ? std::vector(profile_gauges.begin(), profile_gauges.end())
          : gauges_always_stored();
  for (const gauge measure : required) {
    const figures& values = stored.figures[measure];
    if (values.known() && values[number::left] && stored.figures.taken_exact.known()) continue;
    throw input_error(fmt::format("{}: gauges.{}", file.string(), name_of(measure)),
                      "figures are missing", damaged_remedy);
  }
}

baseline read_baseline(json_node root) {
  root.set_remedy(damaged_remedy);
  return from_json<baseline>(root);
}

std::optional<baseline> load_file(const fs::path& file, const std::string& name,
                                  baseline_kind wanted, std::string& hash) {
  if (!file_exists(file)) return std::nullopt;
  const json_node root = json_node::parse(read_file(file, limits::stored_file_bytes), file);
  baseline stored = read_baseline(root);
  if (stored.name != name) {
    // A file system that ignores case has given us "Heat.json" for "heat.json".
    if (in_lower_case(stored.name) == in_lower_case(name)) return std::nullopt;
    throw input_error(
        file, fmt::format("this is the baseline of {}, not of {}", quote(stored.name), quote(name)),
        "If that case was renamed, change \"name\" in this file too. Otherwise delete it and run "
        "vramledger update");
  }
  require_kind(stored, wanted, file);
  // Only a result file has a use for it, and a scope has none.
  if (wanted != baseline_kind::scope) hash = hash_of_baseline(root.value());
  return stored;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code missing;
  std::vector<fs::path> entries(fs::directory_iterator(folder, missing), fs::directory_iterator());
  std::ranges::sort(entries);
  return entries;
}

}  // namespace

fs::path baseline_store::file_of(std::string_view profile, std::string_view name) const {
  const fs::path folder = root_ / file_stem_for(profile);
  const fs::path hashed = folder / (hashed_stem_for(name) + ".json");
  std::error_code unknown;
  return fs::exists(hashed, unknown) ? hashed : folder / (file_stem_for(name) + ".json");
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
  if (!is_ours_or_free) return file.parent_path() / (hashed_stem_for(name) + ".json");
  names.emplace(in_lower_case(wanted), wanted);
  return file;
}

stored_baselines baseline_store::load(const std::string& name, const measured_run& run) const {
  const std::string& profile = run.device.profile;
  stored_baselines stored{.file = file_of(run.is_program ? profile : portable_profile, name)};
  if (run.is_program) {
    stored.profile =
        load_file(stored.file, name, run.is_scope ? baseline_kind::scope : baseline_kind::program,
                  stored.hashes.profile);
  } else {
    stored.portable = load_file(stored.file, name, baseline_kind::portable, stored.hashes.portable);
    stored.profile = load_file(file_of(profile, name), name, baseline_kind::script_profile,
                               stored.hashes.profile);
  }
  return stored;
}

// A new process or GPU lengthens the names of a job's entries. The old entries must still find
// their baselines, under their shorter names.
stored_baselines baseline_store::load_own(const measured_run& run) const {
  stored_baselines stored = load(run.name, run);
  if (stored.profile || run.processes.names.empty()) return stored;
  for (const std::string& name : run.shorter_names) {
    if (stored_baselines under_shorter_name = load(name, run); under_shorter_name.profile)
      return under_shorter_name;
  }
  const auto has_file = [&](const std::string& suffix) {
    return file_exists(file_of(run.device.profile, run.case_name + suffix));
  };
  stored.is_a_new_process = std::ranges::any_of(run.processes.names, has_file) ||
                            has_file(run.rank ? fmt::format("[rank={}]", *run.rank) : "");
  return stored;
}

stored_baselines baseline_store::load_without_gpu(const measured_run& run) const {
  const std::string name_of_case = owner_of_baselines(run.asked, run.case_name);
  const std::int64_t rank = run.rank.value_or(0);
  const std::string name = fmt::format("{}[rank={}]", name_of_case, rank);
  stored_baselines stored{.file = file_of(no_gpu_profile, name)};
  stored.profile =
      load_file(stored.file, name, baseline_kind::rank_without_gpu, stored.hashes.profile);
  for (const std::string& profile : profiles()) {
    if (profile == no_gpu_profile) continue;
    const auto& with_gpu = ranks_of(profile, name_of_case);
    if (with_gpu.contains(rank)) stored.file_with_gpu = with_gpu.at(rank);
  }
  return stored;
}

stored_baselines baseline_store::load_for(const measured_run& run) const {
  if (is_without_gpu(run)) return load_without_gpu(run);
  const std::optional<expectation>& expected = run.asked.expected;
  if (!expected) return load_own(run);
  if (!expected->against) return {};
  // A variant or a rank is judged against the same variant or rank of the other case, if it has
  // one.
  const std::string variant = run.name.substr(std::min(run.name.find('['), run.name.size()));
  stored_baselines stored = load(*expected->against + variant, run);
  if (stored.portable || stored.profile) return stored;
  return load(*expected->against, run);
}

std::optional<measurement> baseline_store::figures_for(const measured_run& run) const {
  std::optional<baseline> stored = load_for(run).profile;
  return stored ? std::optional(std::move(stored->figures)) : std::nullopt;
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

const std::map<std::int64_t, fs::path>& baseline_store::ranks_of(std::string_view profile,
                                                                 const std::string& name) const {
  const auto [known, is_new] = ranks_.try_emplace({std::string(profile), name});
  if (!is_new) return known->second;
  const std::string before_rank = file_stem_for(name + "[rank=");
  for (const fs::path& file : entries_of(root_ / file_stem_for(profile))) {
    const std::string stem = file.stem();
    if (!stem.starts_with(before_rank)) continue;
    int rank = 0;
    std::from_chars(stem.data() + before_rank.size(), stem.data() + stem.size(), rank);
    known->second.try_emplace(rank, file);
  }
  return known->second;
}

bool holds_all_gauges(const baseline& stored) {
  return stored.figures[gauge::managed].known();
}

std::string text_of(const baseline& stored) {
  return dump_json(as_json(stored));
}

std::string hash_of_baseline(json stored) {
  stored.erase("debt");
  return fmt::format("{:016x}", stable_hash(dump_json(stored)));
}

baseline parse_baseline(std::string_view text, const std::string& file) {
  return read_baseline(json_node::parse(text, file));
}

}  // namespace vramledger
