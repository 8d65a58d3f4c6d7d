#include "cli/orphans.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/selection.hpp"
#include "common/support/error.hpp"
#include "common/support/files.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

// The case's name as far as the file's name has it: a long one is cut short.
std::string case_name_in(const fs::path& file) {
  return name_of_stem(file.stem().string());
}

std::string case_name_in_file_of(const case_spec& spec) {
  return name_of_stem(file_stem_for(spec.name));
}

bool selects_all_cases(const options::selection& given) {
  const auto is_a_whole_folder = [](const std::string& path) {
    return fs::is_directory(path) && !folder_of_cases_above(fs::canonical(path).parent_path());
  };
  return given.filters.empty() && given.settings.empty() &&
         std::ranges::all_of(case_paths_of(given), is_a_whole_folder);
}

}  // namespace

orphan_note note_on_orphans(const options::selection& given, const baseline_store& store,
                            const std::vector<case_spec>& cases) {
  if (!selects_all_cases(given)) return {};
  std::vector<std::string> files;
  for (const orphan& each : orphans_in(store, cases)) files.push_back(each.file);
  if (files.empty()) return {};
  const auto is_named_cases = [](const std::string& path) {
    return fs::canonical(path).filename() == default_cases;
  };
  return {
      .text = fmt::format(
          "no case in {} owns {}. Restore the case, or delete those with update --prune",
          join(case_paths_of(given), " "), short_list(files)),
      .prevents_a_pass = given.paths.empty() || std::ranges::any_of(given.paths, is_named_cases)};
}

bool is_named_for(const case_spec& spec, const fs::path& file) {
  const std::string name = case_name_in(file);
  const std::string own = case_name_in_file_of(spec);
  return name == own || (spec.watched && name.starts_with(own + "["));
}

std::vector<orphan> orphans_in(const baseline_store& store, const std::vector<case_spec>& cases) {
  std::set<std::string> scripts;
  std::vector<const case_spec*> programs;
  for (const case_spec& spec : cases) {
    if (spec.watched) programs.push_back(&spec);
    if (!spec.watched && !spec.asked.expected) scripts.insert(case_name_in_file_of(spec));
  }
  std::vector<orphan> orphans;
  for (const fs::path& file : store.files()) {
    const auto owns_it = [&](const case_spec* spec) { return is_named_for(*spec, file); };
    if (scripts.contains(case_name_in(file)) || std::ranges::any_of(programs, owns_it)) continue;
    try {
      const baseline stored = parse_baseline(read_file(file, limits::stored_file_bytes), file);
      const bool is_portable = file.parent_path().filename() == portable_profile;
      if (!stored.from_exec && !stored.from_scope)
        orphans.push_back(
            {.file = file, .is_of_a_program = !is_portable && holds_all_gauges(stored)});
    } catch (const input_error&) {
      orphans.push_back({.file = file, .is_damaged = true});
    }
  }
  return orphans;
}

}  // namespace vramledger
