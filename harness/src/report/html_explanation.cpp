// The head of a case's page: what fills the card, and what to change.

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "report/explanation_words.hpp"
#include "report/html_parts.hpp"

namespace vramledger::html {
namespace {

constexpr std::size_t piles_on_the_page = 8;

cell bytes_cell(double bytes) {
  return {"<span>" + format_bytes(bytes) + "</span>"};
}

cell role_cell(tensor_role role) {
  return {.markup = fmt::format("<span>{}</span>", name_of(role)),
          .is_known = role != tensor_role::none};
}

cell share_cell(double bytes, double whole) {
  return {fmt::format(R"(<div class="share" style="--share:{:.1f}%">{}</div>)",
                      whole > 0 ? 100 * bytes / whole : 0,
                      escape_markup(format_share(bytes, whole)))};
}

std::string render_advice(const measured_run& run) {
  std::string page;
  if (run.is_profiled) {
    const std::vector<suspect> piles = piles_of(run);
    for (const suspect& pile : first_of(piles, piles_on_the_page)) page += render_owner(pile);
    if (!page.empty()) page = R"(<div class="finding"><p><b>piles up</b></p>)" + page + "</div>";
    if (const std::string refused = describe_refusal(run); !refused.empty())
      page.insert(0, R"(<div class="finding"><p>)" + escape_markup(refused) + "</p></div>");
  }
  for (const std::string& each : advice_on_sizes(run)) {
    const std::size_t colon = each.find(": ");
    page +=
        fmt::format(R"(<p class="advice"><b>{}</b>{}</p>)", escape_markup(each.substr(0, colon)),
                    escape_markup(shortened(each.substr(colon), 4 * longest_label)));
  }
  return page;
}

std::string render_peak_owners(const measured_run& run) {
  const explanation& explained = *run.explained;
  const auto row_of = [&](const peak_owner& owner) -> std::vector<cell> {
    suspect named = as_suspect(owner, run);
    named.site.kept_by.clear();
    return {bytes_cell(owner.bytes),
            share_cell(owner.bytes, explained.peak),
            role_cell(owner.role),
            {render_owner(named, chart_key(explained, owner))}};
  };
  std::vector<std::vector<cell>> largest;
  std::vector<std::vector<cell>> smaller;
  for (const peak_owner& owner : explained.owners) {
    const bool is_large = largest.size() < rows_shown && owner.bytes >= explained.peak / 200;
    if (owner.bytes > 0) (is_large || largest.empty() ? largest : smaller).push_back(row_of(owner));
  }
  const std::int64_t more = explained.more_owners + std::ssize(smaller);
  const double rest = bytes_of_more_owners(explained, largest.size());
  const std::vector<column> columns{{"size"}, {"share"}, {"role", true}, {"owner", true}};
  return table("Owners at the peak", columns, largest) +
         (more == 0 ? ""
                    : folded(fmt::format("{} more, with {} ({})", with_commas(more),
                                         format_bytes(rest), format_share(rest, explained.peak)),
                             table("", columns, smaller)));
}

std::string render_role_table(const explanation& explained) {
  std::vector<std::vector<cell>> rows;
  rows.reserve(explained.roles.size());
  for (const role_figures& each : explained.roles) {
    rows.push_back({role_cell(each.role), bytes_cell(each.bytes),
                    share_cell(each.bytes, explained.peak),
                    each.most > each.bytes ? bytes_cell(each.most) : text_cell("")});
  }
  return table("Roles", {{"role", true}, {"at the peak"}, {"share"}, {"at most"}}, rows);
}

std::string render_module_table(const explanation& explained) {
  const std::vector<module_figures> layers = modules_by_layer(explained);
  std::vector<std::vector<cell>> rows;
  for (const module_figures& module : first_of(layers, rows_shown)) {
    std::vector<std::string> parts;
    parts.reserve(module.roles.size());
    for (const auto& [role, bytes] : module.roles)
      parts.push_back(fmt::format("{} {}", name_of(role), format_bytes(bytes)));
    rows.push_back(
        {bytes_cell(module.bytes()),
         share_cell(module.bytes(), explained.peak),
         {fmt::format(R"(<code>{}</code> <small class="dim">{}</small>)",
                      escape_markup(shortened(module.name, longest_label)), join(parts, ", "))}});
  }
  return table("Modules", {{"size"}, {"share"}, {"module", true}}, rows,
               layers.size() - rows.size());
}

std::string render_besides_table(const measured_run& run) {
  std::vector<std::vector<cell>> rows;
  for (const extra_memory& each : first_of(run.explained->besides, rows_shown))
    rows.push_back({bytes_cell(each.bytes), text_cell(each.name)});
  if (run.figures.context) {
    rows.push_back({{"<span><b>" + format_bytes(card_bytes_needed(run.figures)) + "</b></span>"},
                    {"<b>in all at most, with the live blocks</b>"}});
  }
  return table("Besides the live blocks", {{"size"}, {"what", true}}, rows);
}

}  // namespace

std::string render_explanation(const case_result& result) {
  const measured_run& run = result.run;
  if (!run.explained) return "";
  std::string headline = describe_peak(run);
  headline[0] = 'P';
  return fmt::format(R"(<p class="headline">{}</p>)",
                     escape_markup(shortened(headline, 2 * longest_label))) +
         render_advice(run) + render_stacked_chart(run) + render_icicle(result) +
         render_peak_owners(run) + R"(<div class="columns"><div>)" +
         render_role_table(*run.explained) + render_besides_table(run) + "</div>" +
         render_module_table(*run.explained) + "</div>";
}

}  // namespace vramledger::html
