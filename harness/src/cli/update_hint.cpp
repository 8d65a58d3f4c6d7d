#include "cli/update_hint.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

using words = std::vector<std::string>;

// Paths below the current folder are shown from it, so that the line works in another checkout.
// CTest runs a test in another folder than its user is in, so there whole paths stay whole.
std::string shown_path(const options& given, const std::string& path) {
  if (given.ctest && path.starts_with('/')) return path;
  const std::string relative = path.starts_with('/')
                                   ? fs::path(path).lexically_proximate(fs::current_path()).string()
                                   : path;
  if (relative.starts_with("..")) return path;
  return relative.starts_with('-') ? "./" + relative : relative;
}

std::string as_command(words parts) {
  parts.insert(parts.begin(), own_command());
  std::ranges::transform(parts, parts.begin(), shell_word);
  return join(parts, " ");
}

// Whatever narrowed the command that was given narrows the one that is printed.
void add_shared_flags(words& parts, const options& given, const std::string& baselines,
                      const words& flags) {
  if (shown_path(given, baselines) != baselines_from_here())
    parts.insert(parts.end(), {"--baselines", shown_path(given, baselines)});
  if (given.approval.only_measured) parts.insert(parts.end(), {"--only", "measured"});
  if (!given.approval.reason.empty()) parts.push_back("--reason=" + given.approval.reason);
  parts.insert(parts.end(), flags.begin(), flags.end());
}

std::string from_file(const options& given, const result_origin& origin, const measured_run& result,
                      const words& flags) {
  words parts{"update", "--from", shown_path(given, origin.file), "--filter=" + result.name};
  add_shared_flags(parts, given, origin.baselines, flags);
  return as_command(parts);
}

std::string by_running(const options& given, const measured_run& result, const words& flags) {
  words parts{"update", shown_path(given, result.file)};
  for (const std::string& setting : given.settings) {
    // Of several files, this one may lack the param.
    const std::string named = setting.substr(0, setting.find('=') + 1);
    if (result.case_name.find("[" + named) != std::string::npos ||
        result.case_name.find("," + named) != std::string::npos)
      parts.insert(parts.end(), {"--set", setting});
  }
  if (result.case_name.ends_with(']')) parts.push_back("--filter=" + result.case_name);
  if (given.device != options{}.device) parts.insert(parts.end(), {"--device", given.device});
  if (!given.gpus.empty()) parts.insert(parts.end(), {"--gpus", join(given.gpus, ",")});
  if (given.allow_managed) parts.emplace_back("--allow-managed");
  if (given.runs > 1) parts.insert(parts.end(), {"--runs", std::to_string(given.runs)});
  add_shared_flags(parts, given, given.baselines, flags);
  return as_command(parts);
}

std::string by_watching(const options& given, const words& flags) {
  words parts = given.arguments;
  parts.insert(parts.begin() + 1, flags.begin(), flags.end());
  if (!given.exec.update) parts.insert(parts.begin() + 1, "--update");
  return as_command(parts);
}

// A result remembers the folder that judged it, which means nothing on another machine.
std::string baselines_for(const options& given, const result_origin& origin) {
  std::error_code unknown;
  const bool is_here = !origin.baselines.empty() &&
                       fs::is_directory(fs::absolute(origin.baselines).parent_path(), unknown);
  const bool is_to_be_updated = !given.from.empty();
  return is_here && !given.names_baselines && !is_to_be_updated ? origin.baselines
                                                                : given.baselines;
}

}  // namespace

update_command update_hint_for(const options& given) {
  return [&given](const measured_run& result, const words& flags) {
    if (!is_standard_output(given.reports.json))
      return from_file(given, {for_this_rank(given.reports.json), given.baselines}, result, flags);
    return result.file.empty() ? by_watching(given, flags) : by_running(given, result, flags);
  };
}

update_command update_hint_from(const options& given, result_origins origins) {
  return [&given, origins = std::move(origins)](const measured_run& result, const words& flags) {
    const result_origin& origin = origins.at({result.device.profile, result.name});
    return from_file(given, {origin.file, baselines_for(given, origin)}, result, flags);
  };
}

}  // namespace vramledger
