#include "cli/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/base/glob.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

std::set<std::string> names_in(const std::vector<case_file>& files, const param_values& settings) {
  std::set<std::string> names;
  std::map<std::string, std::string> files_by_name;
  for (const case_file& file : files) {
    for (const param_values& variant : file.variants(settings)) {
      const std::string name = file.name_of_variant(variant);
      names.insert(name);
      const auto [first, is_new] = files_by_name.try_emplace(name, file.path());
      if (is_new) continue;
      throw input_error(
          file.path(),
          fmt::format("{} is also the name of a case in {}, and they would share a baseline",
                      quote(name), first->second),
          "Give one of them another \"name\"");
    }
  }
  return names;
}

}  // namespace

param_values parse_settings(const std::vector<std::string>& settings) {
  param_values values;
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos)
      throw input_error("--set " + setting, "there is no value", "Write NAME=VALUE");
    values[setting.substr(0, equals)] =
        placed("--set " + setting, [&] { return parse_constant(setting.substr(equals + 1)); });
  }
  return values;
}

std::set<std::string> filtered(const std::set<std::string>& names,
                               const std::vector<std::string>& filters) {
  if (filters.empty()) return names;
  std::set<std::string> chosen;
  for (const std::string& filter : filters) {
    std::vector<std::string> matches;
    if (names.contains(filter)) {
      matches.push_back(filter);
    } else {
      std::ranges::copy_if(names, std::back_inserter(matches), [&](const std::string& name) {
        return glob_matches(filter, name) || glob_matches(filter + "[*]", name);
      });
    }
    if (matches.empty()) {
      throw input_error(
          quote(filter), "no case is selected by this name or glob",
          suggest_nearest(filter, std::vector<std::string_view>(names.begin(), names.end()))
              .value_or("Check it against the names that list, report or history shows"));
    }
    chosen.insert(matches.begin(), matches.end());
  }
  return chosen;
}

std::optional<fs::path> folder_of_cases_above(fs::path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == default_cases) return folder;
  }
  return std::nullopt;
}

std::string baselines_from_here() {
  std::error_code unknown;
  const fs::path here = fs::current_path(unknown);
  const std::optional<fs::path> cases = folder_of_cases_above(here);
  // A whole project may lie below a folder that happens to have that name.
  const bool is_a_project = fs::exists(default_baselines, unknown) ||
                            fs::exists(default_cases, unknown) || fs::exists(".git", unknown);
  if (!cases || is_a_project) return default_baselines;
  const fs::path beside = cases->parent_path() / default_baselines;
  if (*cases != here && !fs::exists(beside, unknown)) return default_baselines;
  return beside.lexically_relative(here);
}

std::vector<std::string> case_paths_of(const options::selection& given) {
  return given.paths.empty() ? std::vector<std::string>{default_cases} : given.paths;
}

std::vector<case_spec> select_cases(const options::selection& given) {
  const std::vector<std::string> paths = case_paths_of(given);
  const param_values settings = parse_settings(given.settings);
  std::vector<case_file> files;
  for (const fs::path& path : json_files_in(paths)) files.push_back(case_file::load(path));
  const std::set<std::string> chosen = filtered(names_in(files, settings), given.filters);
  std::vector<case_spec> cases;
  std::set<std::string> params;
  for (const case_file& file : files) {
    for (const param_values& variant : file.variants(settings)) {
      if (!chosen.contains(file.name_of_variant(variant))) continue;
      cases.push_back(file.instantiate(variant));
      params.insert(file.param_names().begin(), file.param_names().end());
    }
  }
  if (cases.empty())
    throw input_error(join(paths, " "), "no case is selected",
                      "Check the path; case files end in .json or .jsonc");
  for (const auto& [name, value] : settings) {
    if (params.contains(name)) continue;
    throw input_error("--set " + name, "no selected case has this param",
                      suggest(name, std::vector<std::string_view>(params.begin(), params.end())));
  }
  return cases;
}

}  // namespace vramledger
