#include "measure/missing_lines.hpp"

#include <set>

#include "common/support/text.hpp"

namespace vramledger {

std::vector<std::string> notes_on_missing_lines(const measurement& figures,
                                                const frame_reader& frames) {
  std::map<frame_reader::obstacle, std::set<std::string>> by_obstacle;
  std::set<std::string> stripped;
  std::set<std::string> without_lines;
  std::set<std::string> unreadable;
  for (const block_group& group : figures.blocks) {
    const stack_line& own = group.site.own;
    if (!counts_bytes(group.measure) || group.suppressed || own.module.empty() ||
        group.role == block_role::pool)
      continue;
    const frame_reader::obstacle obstacle = frames.obstacle_in(own.module);
    const bool has_obstacle = obstacle == frame_reader::obstacle::merged_lines
                                  ? own.file.empty()
                                  : obstacle != frame_reader::obstacle::none;
    if (has_obstacle) {
      by_obstacle[obstacle].insert(own.module);
    } else if (own.function.empty()) {
      stripped.insert(own.module);
    } else if (own.file.empty()) {
      without_lines.insert(own.module);
    } else if (group.site.text.empty()) {
      unreadable.insert(own.file);
    }
  }
  std::vector<std::string> notes;
  const auto add_note = [&](const std::set<std::string>& names, std::string_view cause_and_remedy) {
    if (!names.empty())
      notes.push_back(short_list({names.begin(), names.end()}, 2) + std::string(cause_and_remedy));
  };
  add_note(stripped,
           " is stripped, so its blocks have no line. Build it with -g, and don't strip it");
  add_note(without_lines,
           " lacks debug information, so some blocks have no line. Build it with -g");
  add_note(
      by_obstacle[frame_reader::obstacle::replaced],
      " was changed or removed while the program ran, so its blocks have no line. Run it again");
  add_note(by_obstacle[frame_reader::obstacle::no_split_dwarf],
           " was built with -gsplit-dwarf, and its .dwo files are not where they were at the "
           "build, so a line may be that of a function inlined into the one named. Put them back");
  add_note(by_obstacle[frame_reader::obstacle::merged_lines],
           " has calls that the optimiser merged from several lines, so some blocks have no line. "
           "Build that file with -O0 to see which");
  add_note(unreadable,
           " cannot be read, so the source line's text is missing. Put the sources where they were "
           "at the build");
  return notes;
}

}  // namespace vramledger
