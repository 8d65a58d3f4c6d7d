#include "measure/summary/keepers.hpp"

#include <fmt/core.h>

#include <map>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

std::string text_of_keeper(const site_keeper& keeper) {
  std::string path = stored_form_of(keeper.path.view());
  if (keeper.view_bytes <= 0) return path;
  return fmt::format("{}: a view of {} keeps the whole {}", path, format_bytes(keeper.view_bytes),
                     format_bytes(keeper.viewed_bytes));
}

}  // namespace

void add_keepers(std::vector<site_figures>& lines, const ledger_state& state) {
  const bool has_trained = state.clock.kernels[clock_state::framework_steps].launches > 0;
  std::map<const turn_timeline*, const site_keeper*> by_timeline;
  for (const site_keeper& keeper : state.sliced.keepers.rows()) {
    // What piles up before an optimizer's second step is the model, its first pass or that state.
    if (keeper.path.view().empty() || (has_trained && keeper.is_before_training != 0)) continue;
    by_timeline[&state.timelines[state.accounts[keeper.site].timeline]] = &keeper;
  }
  for (site_figures& line : lines) {
    const site_keeper* of_largest_pile = nullptr;
    for (const turn_timeline* timeline : line.accounts.timelines) {
      const auto known = by_timeline.find(timeline);
      if (known != by_timeline.end() &&
          (of_largest_pile == nullptr ||
           known->second->piled_blocks > of_largest_pile->piled_blocks))
        of_largest_pile = known->second;
    }
    // Each pass through a model's layers piles up in its graph, and is gone at its end.
    const bool is_a_pass = of_largest_pile != nullptr &&
                           of_largest_pile->how == keeping::by_autograd && line.group.trend &&
                           line.group.trend->kind == trend_kind::level;
    if (of_largest_pile != nullptr && !is_a_pass)
      line.group.site.kept_by = text_of_keeper(*of_largest_pile);
  }
}

}  // namespace vramledger
