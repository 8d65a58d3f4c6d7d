#include "cli/update_hint.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/outputs.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

using words = std::vector<std::string>;

std::string as_command(words parts) {
  std::ranges::transform(parts, parts.begin(), shell_word);
  return "vramledger " + join(parts, " ");
}

// Paths below the current folder are shown from it, so that the line works in another checkout.
std::string nearby(const std::string& path) {
  if (!path.starts_with('/')) return path.starts_with('-') ? "./" + path : path;
  const std::string relative =
      std::filesystem::path(path).lexically_proximate(std::filesystem::current_path());
  return relative.starts_with("..") ? path : relative;
}

void add_shared_flags(words& parts, const options& given, const words& flags) {
  if (nearby(given.baselines) != options{}.baselines)
    parts.insert(parts.end(), {"--baselines", nearby(given.baselines)});
  parts.insert(parts.end(), flags.begin(), flags.end());
}

std::string from_file(const options& given, const std::string& file, const measured_run& result,
                      const words& flags) {
  words parts{"update", "--from", nearby(file), "--filter=" + result.name};
  add_shared_flags(parts, given, flags);
  return as_command(parts);
}

std::string by_running(const options& given, const measured_run& result, const words& flags) {
  words parts{"update", nearby(result.file)};
  for (const std::string& setting : given.settings) parts.insert(parts.end(), {"--set", setting});
  if (result.case_name.ends_with(']')) parts.push_back("--filter=" + result.case_name);
  if (given.device != options{}.device) parts.insert(parts.end(), {"--device", given.device});
  if (given.allow_managed) parts.emplace_back("--allow-managed");
  add_shared_flags(parts, given, flags);
  return as_command(parts);
}

std::string by_watching(const options& given, const words& flags) {
  words parts = given.arguments;
  parts.insert(parts.begin() + 1, flags.begin(), flags.end());
  if (!given.exec.update) parts.insert(parts.begin() + 1, "--update");
  return as_command(parts);
}

}  // namespace

update_command update_hint_for(const options& given) {
  return [&given](const measured_run& result, const words& flags) {
    if (!is_standard_output(given.reports.json))
      return from_file(given, for_this_rank(given.reports.json), result, flags);
    return result.file.empty() ? by_watching(given, flags) : by_running(given, result, flags);
  };
}

update_command update_hint_from(const options& given,
                                std::map<std::pair<std::string, std::string>, std::string> files) {
  return [&given, files = std::move(files)](const measured_run& result, const words& flags) {
    return from_file(given, files.at({result.device.profile, result.name}), result, flags);
  };
}

}  // namespace vramledger
