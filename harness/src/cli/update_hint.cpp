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

// Paths below the current folder are made relative, so that the command works in another checkout.
// Under CTest they stay absolute, since a test does not run in the user's folder.
std::string shown_path(const options::outputs& given, const std::string& path) {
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

// The printed command keeps the baselines folder, --only and --reason of the one that was given.
void add_shared_flags(words& parts, const options::outputs& outputs, const std::string& baselines,
                      const approval_options& approval, const words& flags) {
  if (const std::string folder = shown_path(outputs, baselines); folder != baselines_from_here())
    parts.insert(parts.end(), {"--baselines", folder});
  if (approval.only_measured) parts.insert(parts.end(), {"--only", "measured"});
  if (!approval.reason.empty()) parts.push_back("--reason=" + approval.reason);
  parts.insert(parts.end(), flags.begin(), flags.end());
}

std::string update_from(const result_origin& origin, const options::outputs& outputs,
                        const approval_options& approval, const measured_run& result,
                        const words& flags) {
  words parts{"update", "--from", shown_path(outputs, origin.file), "--filter=" + result.name};
  add_shared_flags(parts, outputs, origin.baselines, approval, flags);
  return as_command(parts);
}

update_command from_own_result_file(const options::measuring& given,
                                    const approval_options& approval) {
  return [=](const measured_run& result, const words& flags) {
    return update_from(
        {.file = for_this_rank(given.outputs.json), .baselines = given.baselines.folder},
        given.outputs, approval, result, flags);
  };
}

// Of several case files, only some may have the param. Its name is then in that of the variant.
bool applies_to(const std::string& setting, const std::string& case_name) {
  const std::string named = setting.substr(0, setting.find('=') + 1);
  return case_name.find("[" + named) != std::string::npos ||
         case_name.find("," + named) != std::string::npos;
}

// The regular expression, as CTest reads one, that matches only this text.
std::string regex_for(const std::string& text) {
  std::string regex = "^";
  for (const char letter : text) {
    if (std::string_view("^$.[]*+?|()\\").find(letter) != std::string_view::npos) regex += '\\';
    regex += letter;
  }
  return regex + "$";
}

const result_origin& origin_of(const measured_run& result, const result_origins& origins) {
  return origins.at({.profile = result.device.profile, .name = result.name});
}

}  // namespace

update_command update_hint_for_cases(const options::selection& selection,
                                     const options::measuring& given,
                                     const options::storing& storing) {
  if (!is_standard_output(given.outputs.json)) return from_own_result_file(given, storing.approval);
  return [=](const measured_run& result, const words& flags) {
    words parts{"update", shown_path(given.outputs, result.file)};
    for (const std::string& setting : selection.settings) {
      if (applies_to(setting, result.case_name)) parts.insert(parts.end(), {"--set", setting});
    }
    if (result.case_name.ends_with(']')) parts.push_back("--filter=" + result.case_name);
    const options::device& device = given.device;
    if (device.name != default_device) parts.insert(parts.end(), {"--device", device.name});
    if (!device.gpus.empty()) parts.insert(parts.end(), {"--gpus", join(device.gpus, ",")});
    if (given.allow_managed) parts.emplace_back("--allow-managed");
    if (storing.runs > 1) parts.insert(parts.end(), {"--runs", std::to_string(storing.runs)});
    add_shared_flags(parts, given.outputs, given.baselines.folder, storing.approval, flags);
    return as_command(parts);
  };
}

update_command update_hint_for_exec(const options::exec& given) {
  if (!is_standard_output(given.measuring.outputs.json))
    return from_own_result_file(given.measuring, given.storing.approval);
  return [=](const measured_run&, const words& flags) {
    words parts = given.arguments;
    parts.insert(parts.begin() + 1, flags.begin(), flags.end());
    if (!given.update) parts.insert(parts.begin() + 1, "--update");
    return as_command(parts);
  };
}

std::string update_command_of_suite(const options::ctest& given, const words& flags,
                                    const words& selection) {
  words parts{"ctest"};
  if (!given.update) parts.emplace_back("--update");
  // Of two selections, CTest takes the last.
  const auto for_the_tests = std::ranges::find(given.ctest_arguments, "--");
  const words for_ctest(given.ctest_arguments.begin(), for_the_tests);
  for (const words* more : {&flags, &given.own_arguments, &for_ctest, &selection})
    parts.insert(parts.end(), more->begin(), more->end());
  if (for_the_tests != given.ctest_arguments.end()) parts.emplace_back("--");
  parts.insert(parts.end(), for_the_tests, given.ctest_arguments.end());
  return as_command(parts);
}

update_command update_hint_for_test(const options::ctest& given,
                                    const options::measuring& measuring,
                                    std::map<std::string, std::string> ctest_names) {
  if (!is_standard_output(measuring.outputs.json))
    return from_own_result_file(measuring, given.storing.approval);
  return [=, ctest_names = std::move(ctest_names)](const measured_run& result, const words& flags) {
    return update_command_of_suite(given, flags,
                                   {"-R", regex_for(ctest_names.at(result.case_name))});
  };
}

update_command update_hint_for_results(const options::measuring& given,
                                       const options::storing& storing, result_origins origins) {
  return [=, origins = std::move(origins)](const measured_run& result, const words& flags) {
    return update_from(
        {.file = origin_of(result, origins).file, .baselines = given.baselines.folder},
        given.outputs, storing.approval, result, flags);
  };
}

update_command update_hint_for_report(const options::report& given, result_origins origins) {
  return [=, origins = std::move(origins)](const measured_run& result, const words& flags) {
    // A result names the folder that judged it, but that may be on another machine.
    result_origin origin = origin_of(result, origins);
    std::error_code unknown;
    const bool is_here = !origin.baselines.empty() &&
                         fs::is_directory(fs::absolute(origin.baselines).parent_path(), unknown);
    if (!is_here || given.baselines.was_given) origin.baselines = given.baselines.folder;
    return update_from(origin, given.outputs, {}, result, flags);
  };
}

}  // namespace vramledger
