#include "cli/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/glob.hpp"
#include "script/values.hpp"

namespace vramledger {

namespace fs = std::filesystem;

std::vector<fs::path> json_files_in(const std::vector<std::string>& paths) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::exists(path, error))
      throw input_error(path, "there is no such file or folder", "Check the path");
    std::vector<fs::path> found;
    if (!fs::is_directory(path)) found.emplace_back(path);
    for (fs::recursive_directory_iterator entry(path, error), end; entry != end; ++entry) {
      const std::string name = entry->path().filename();
      if (name.starts_with('.') || name == "baselines") {
        entry.disable_recursion_pending();
      } else if (name.ends_with(".json") && !entry->is_directory()) {
        found.push_back(entry->path());
      }
    }
    if (error && found.empty())
      throw input_error(path, "cannot be read: " + error.message(), "Check its permissions");
    std::ranges::sort(found);
    std::ranges::copy_if(found, std::back_inserter(files), [&](const fs::path& file) {
      return seen.insert(fs::absolute(file).lexically_normal()).second;
    });
  }
  return files;
}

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

// A case's name also selects its variants, and a variant's its ranks.
bool passes_filters(const std::vector<std::string>& filters, const std::string& name) {
  return filters.empty() || std::ranges::any_of(filters, [&](const std::string& filter) {
           return filter == name || glob_matches(filter, name) ||
                  glob_matches(filter + "[*]", name);
         });
}

std::vector<case_spec> select_cases(const options& given) {
  const std::vector<std::string> paths =
      given.paths.empty() ? std::vector<std::string>{"cases"} : given.paths;
  const param_values settings = parse_settings(given.settings);
  std::vector<case_spec> cases;
  std::map<std::string, fs::path> files_by_name;
  std::set<std::string> params;
  for (const fs::path& path : json_files_in(paths)) {
    const case_file file = case_file::load(path);
    for (const param_values& variant : file.variants(settings)) {
      const std::string name = file.name_of_variant(variant);
      if (const auto [first, is_new] = files_by_name.try_emplace(name, path); !is_new) {
        throw input_error(
            path,
            fmt::format("{} is also the name of a case in {}, and they would share a baseline",
                        quote(name), first->second.string()),
            "Give one of them another \"name\"");
      }
      if (!passes_filters(given.filters, name)) continue;
      cases.push_back(file.instantiate(variant));
      params.insert(file.param_names().begin(), file.param_names().end());
    }
  }
  if (cases.empty())
    throw input_error(join(paths, " "), "no case is selected",
                      "Check the path and any --filter; vramledger list shows the cases");
  for (const auto& [name, value] : settings) {
    if (params.contains(name)) continue;
    throw input_error("--set " + name, "no selected case has this param",
                      suggest(name, std::vector<std::string_view>(params.begin(), params.end())));
  }
  return cases;
}

}  // namespace vramledger
