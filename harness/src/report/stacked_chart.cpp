// Memory over the run, stacked by owner. Only the areas are SVG, which is stretched to the page's
// width. The labels are HTML, so that they keep their size on a phone.

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "common/support/text.hpp"
#include "report/explanation_words.hpp"
#include "report/html_parts.hpp"

namespace vramledger::html {
namespace {

constexpr std::size_t chart_colors = 8;  // in report.css
constexpr double narrowest_named_phase = 0.03;

bool is_charted(const peak_owner& owner, const explanation& explained) {
  return !owner.levels.empty() && owner.levels.size() == explained.columns.size();
}

std::size_t color_of(const explanation& explained, const peak_owner& owner) {
  const auto earlier = std::count_if(explained.owners.data(), &owner, [&](const peak_owner& each) {
    return is_charted(each, explained);
  });
  return static_cast<std::size_t>(earlier) % chart_colors;
}

std::string name_in_legend(const peak_owner& owner, const measured_run& run) {
  const suspect_parts words = parts_of(as_suspect(owner, run));
  const std::string name =
      join_present({owner.role == tensor_role::none ? "" : std::string(name_of(owner.role)),
                    words.name, words.line, shortened(words.text, 32)},
                   " ");
  return escape_markup(shortened(name.empty() ? words.place : name, longest_label));
}

std::string area_up_to(const std::vector<double>& levels, const explanation& explained,
                       const std::string& style, const std::string& name) {
  std::string path = "M0 100";
  for (std::size_t index = 0; index < levels.size(); ++index) {
    if (index == 0 || levels[index] != levels[index - 1]) {
      if (index > 0) path += fmt::format("H{:.1f}", 1000 * explained.columns[index - 1].end);
      path += fmt::format("V{:.1f}", 100 - 100 * levels[index] / explained.peak);
    }
  }
  return fmt::format(R"(<path class="{}" d="{}H1000V100Z"><title>{}</title></path>)", style, path,
                     name);
}

std::string render_phases(const explanation& explained) {
  std::string phases;
  double begin = 0;
  for (auto column = explained.columns.begin(); column != explained.columns.end(); ++column) {
    if (column + 1 != explained.columns.end() && (column + 1)->phase == column->phase) continue;
    const double width = column->end - begin;
    const std::string name = escape_markup(shortened(column->phase, longest_label));
    phases += fmt::format(R"(<span style="width:{:.2f}%" title="{}">{}</span>)", 100 * width, name,
                          width >= narrowest_named_phase ? name : "");
    begin = column->end;
  }
  return R"(<div class="phases">)" + phases + "</div>";
}

std::string render_peak_mark(const explanation& explained) {
  const auto index =
      std::min(static_cast<std::size_t>(explained.peak_column), explained.columns.size() - 1);
  const double begin = index == 0 ? 0 : explained.columns[index - 1].end;
  const double across = std::min((begin + explained.columns[index].end) / 2, begin + 0.01);
  return fmt::format(R"(<div class="mark{}" style="left:{:.2f}%"><b>peak</b></div>)",
                     across > 0.5 ? " late" : "", 100 * across);
}

}  // namespace

std::string chart_key(const explanation& explained, const peak_owner& owner) {
  return fmt::format(
      R"(<span class="key {}"></span>)",
      is_charted(owner, explained) ? fmt::format("c{}", color_of(explained, owner)) : "rest");
}

std::string render_stacked_chart(const measured_run& run) {
  const explanation& explained = *run.explained;
  if (explained.peak <= 0 || explained.columns.empty()) return "";
  std::vector<const peak_owner*> charted;
  std::string legend;
  for (const peak_owner& owner : explained.owners) {
    if (!is_charted(owner, explained) || charted.size() == chart_colors) continue;
    charted.push_back(&owner);
    legend += "<span>" + chart_key(explained, owner) + name_in_legend(owner, run) + "</span>";
  }
  // What stays longest lies at the bottom, so that what changes does not move it.
  std::ranges::stable_sort(charted, std::greater{}, [](const peak_owner* owner) {
    return std::ranges::count(owner->levels, std::ranges::max(owner->levels));
  });

  // Each area reaches down to the axis, and the lower ones are drawn over it.
  std::string areas;
  std::vector<double> sums(explained.columns.size());
  for (const peak_owner* owner : charted) {
    std::ranges::transform(sums, owner->levels, sums.begin(), std::plus{});
    areas.insert(0, area_up_to(sums, explained, fmt::format("c{}", color_of(explained, *owner)),
                               name_in_legend(*owner, run)));
  }
  std::vector<double> totals;
  totals.reserve(sums.size());
  for (const chart_column& column : explained.columns) totals.push_back(column.bytes);
  if (totals != sums) {
    areas.insert(0, area_up_to(totals, explained, "rest", "all others"));
    legend += R"(<span><span class="key rest"></span>all others</span>)";
  }
  return fmt::format(
      R"(<section><h2>Memory over the run</h2><div class="stacked"><div class="scale"><span>{}</span><span>{}</span><span>0</span></div>)"
      R"(<div class="plot"><svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="memory over the run, by owner">{}</svg>{}</div>)"
      R"({}</div><div class="legend">{}</div><p class="dim">Live blocks, at the highest moment of each part of the run. Time is counted in launches and allocations.</p></section>)",
      format_bytes(explained.peak), format_bytes(explained.peak / 2), areas,
      render_peak_mark(explained), render_phases(explained), legend);
}

}  // namespace vramledger::html
