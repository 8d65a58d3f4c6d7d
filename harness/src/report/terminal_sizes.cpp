// What fills the card, on one screen.

#include <fmt/core.h>

#include <algorithm>

#include "common/known/python.hpp"
#include "common/support/text.hpp"
#include "report/explanation_words.hpp"
#include "report/terminal.hpp"

namespace vramledger {
namespace {

constexpr std::size_t owners_on_screen = 8;
constexpr std::size_t modules_on_screen = 4;
constexpr std::size_t piles_on_screen = 3;
constexpr std::size_t widest_label = 44;

// "model.py:41", with the array's name if the program gave it one, and a library's file with its
// package.
std::string label_of_owner(const peak_owner& owner, const measured_run& run) {
  const suspect_parts words = parts_of(as_suspect(owner, run));
  const std::string line =
      join_present({std::string(package_of(owner.site.own.file)), words.line}, "/");
  return printable(shortened(join_present({words.name, line}, " "), 4 * widest_label));
}

std::string render_owners(const measured_run& run, terminal_style style) {
  const explanation& explained = *run.explained;
  const auto listed = static_cast<std::size_t>(std::ranges::count_if(
      explained.owners, [](const peak_owner& each) { return each.bytes > 0; }));
  const std::size_t count = style.shows_stacks ? listed : std::min(listed, owners_on_screen);
  const std::span<const peak_owner> shown = first_of(explained.owners, count);
  std::size_t role_width = 0;
  std::size_t label_width = 0;
  for (const peak_owner& owner : shown) {
    if (owner.role != tensor_role::none)
      role_width = std::max(role_width, name_of(owner.role).size() + 2);
    label_width = std::max(label_width, std::min(label_of_owner(owner, run).size(), widest_label));
  }
  const auto row = [&](double bytes, const std::string& text) {
    return fmt::format("  {:>10} {:>4}  {}\n", format_bytes(bytes),
                       format_share(bytes, explained.peak), text);
  };
  std::string text;
  for (const peak_owner& owner : shown) {
    const suspect_parts words = parts_of(as_suspect(owner, run));
    const std::string rest = join_present({words.text.empty() ? words.place : words.text,
                                           owner.range.empty() ? "" : "(in " + owner.range + ")"},
                                          "   ");
    text +=
        row(owner.bytes, fmt::format("{:<{}}{:<{}}   {}", role_width > 0 ? name_of(owner.role) : "",
                                     role_width, label_of_owner(owner, run), label_width,
                                     printable(shortened(rest, 4 * widest_label))));
    if (!style.shows_stacks) continue;
    for (const stack_line& frame : owner.site.stack)
      text += terminal_line("", "          at " + describe(frame));
  }
  const std::int64_t more = explained.more_owners + static_cast<std::int64_t>(listed - count);
  if (more > 0)
    text += row(bytes_of_more_owners(explained, count),
                with_commas(more) + (more == 1 ? " more owner" : " more owners"));
  return text;
}

std::string render_roles(const explanation& explained) {
  std::vector<std::string> roles;
  roles.reserve(explained.roles.size());
  for (const role_figures& each : explained.roles) {
    roles.push_back(fmt::format(
        "{} {}{}", name_of(each.role), format_bytes(each.bytes),
        each.most > 1.01 * each.bytes ? " (" + format_bytes(each.most) + " at most)" : ""));
  }
  std::vector<std::string> modules;
  const std::vector<module_figures> layers = modules_by_layer(explained);
  for (const module_figures& each : first_of(layers, modules_on_screen))
    modules.push_back(
        fmt::format("{} {}", shortened(each.name, 2 * widest_label), format_bytes(each.bytes())));
  return (roles.empty() ? "" : terminal_line("roles", join(roles, ", "))) +
         (modules.empty() ? "" : terminal_line("modules", join(modules, ", ")));
}

std::string render_besides(const measured_run& run) {
  std::string text;
  for (const extra_memory& each : run.explained->besides) {
    if (each.bytes >= run.explained->peak / 200)
      text +=
          terminal_line(text.empty() ? "besides" : "", format_bytes(each.bytes) + " " + each.name);
  }
  if (!run.figures.context) return text;
  return text + terminal_line("in all", format_bytes(card_bytes_needed(run.figures)) + " at most" +
                                            (run.device.predicted ? ", predicted" : ""));
}

}  // namespace

std::string render_sizes(const measured_run& run, terminal_style style, const std::string& lead) {
  std::string text = printable(lead + "  " + describe_peak(run)) + "\n" +
                     render_owners(run, style) + render_roles(*run.explained) + render_besides(run);
  for (const std::string& each : advice_on_sizes(run)) text += "  " + printable(each) + "\n";
  return text;
}

std::string render_profile(const case_result& result, terminal_style style) {
  const measured_run& run = result.run;
  std::string text = run.explained ? render_sizes(run, style, run.name)
                                   : printable(run.name) + "  nothing was measured\n";
  if (const std::string refused = describe_refusal(run); !refused.empty())
    text.insert(text.find('\n') + 1, "  " + printable(refused) + "\n");
  const std::vector<suspect> piles = piles_of(run);
  for (const suspect& pile : first_of(piles, piles_on_screen))
    text += render_suspect(pile, style, &pile == piles.data() ? "piles" : "");
  if (piles.size() > piles_on_screen)
    text +=
        terminal_line("", fmt::format("and {} more on the page", piles.size() - piles_on_screen));
  for (const std::string& each : troubles_of(run)) text += terminal_line("note", each);
  for (const std::string& each : run.notes) text += terminal_line("note", each);
  return text;
}

}  // namespace vramledger
