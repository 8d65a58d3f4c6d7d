#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "report/history/history_reports.hpp"

namespace vramledger {

int history_command(const options& given) {
  std::error_code unknown;
  if (!std::filesystem::is_directory(given.baselines, unknown))
    throw input_error(given.baselines, "there is no such folder",
                      "Name the baselines with --baselines");
  // A case's file stands for its name, as it does after run.
  std::vector<std::string> filters;
  for (const std::string& word : given.filters) {
    if (!std::filesystem::is_regular_file(word, unknown) || !is_named_like_json(word)) {
      filters.push_back(word);
      continue;
    }
    for (const case_spec& spec : select_cases({.paths = {word}})) filters.push_back(spec.name);
  }
  const history all = history_of(given.baselines, [&](const std::set<std::string>& names) {
    if (names.empty())
      throw input_error(given.baselines, "there are no baselines",
                        "Store some with vramledger update");
    return filtered(names, filters);
  });
  console_for(given).print(render_history_tables(all));
  if (!given.reports.html.empty()) write_or_print(given.reports.html, render_history_page(all));
  return 0;
}

}  // namespace vramledger
