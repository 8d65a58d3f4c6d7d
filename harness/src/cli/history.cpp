// The history command.

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "report/history/history_reports.hpp"

namespace vramledger {

int history_command(const options::history& given) {
  check_output("--html", given.html);
  const std::string& baselines = given.baselines.folder;
  std::error_code unknown;
  if (!std::filesystem::is_directory(baselines, unknown))
    throw input_error(baselines, "there is no such folder", "Name the baselines with --baselines");
  // A case file stands for the names of its cases, as it does for `run`.
  std::vector<std::string> filters;
  for (const std::string& word : given.cases) {
    if (!std::filesystem::is_regular_file(word, unknown) || !is_named_like_json(word)) {
      filters.push_back(word);
      continue;
    }
    for (const case_spec& spec : select_cases({.paths = {word}})) filters.push_back(spec.name);
  }
  const history all = history_of(baselines, [&](const std::set<std::string>& names) {
    if (names.empty())
      throw input_error(baselines, "there are no baselines", "Store some with vramledger update");
    return filtered(names, filters);
  });
  console(given.html == "-" ? stderr : stdout).print(render_history_tables(all));
  if (!given.html.empty()) write_or_print(given.html, render_history_page(all));
  return 0;
}

}  // namespace vramledger
