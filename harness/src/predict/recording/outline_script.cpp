#include "predict/recording/outline_script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "predict/recording/array_names.hpp"
#include "predict/recording/peak_moments.hpp"

namespace vramledger {
namespace {

using line_bytes = std::vector<std::vector<std::int64_t>>;  // bytes, by line and then by run

class outline_drafter {
 public:
  outline_drafter(const run_set& all, formula_chooser& formulas) : all_(all), formulas_(formulas) {
    std::map<std::tuple<std::string, std::string, memory_kind>, std::size_t> numbers;
    for (const array_site& site : all.sites) {
      const auto [known, is_new] = numbers.try_emplace(
          {family_of(site.name), source_of(site.origin.where), site.origin.kind}, lines_.size());
      if (is_new) lines_.push_back(&site);
      line_of_site_.push_back(known->second);
    }
    lost_ = lost_in_a_step();
  }

  script_draft run() {
    const std::vector<peak_moment> moments = peak_moments_of(all_);
    line_bytes kept = kept_between_steps();
    std::vector<line_bytes> held;
    for (const peak_moment& moment : moments) {
      held.push_back(held_at(moment));
      if (moment.phase == run_phase::step)
        combine(kept, held.back(), [](auto one, auto other) { return std::min(one, other); });
    }
    script_draft made{.is_outline = true};
    if (all_.has_steps()) made.step.emplace();
    const draft_ops state = allocations_of(kept);
    const draft_ops leaks = allocations_of(lost_);
    for (std::size_t index = 0; index < moments.size(); ++index) {
      const run_phase phase = moments[index].phase;
      if (phase == run_phase::step) combine(held[index], kept, std::minus{});
      draft_ops& ops = phase == run_phase::step    ? *made.step
                       : phase == run_phase::setup ? made.setup
                                                   : made.teardown;
      add_moment(ops, moments[index], held[index]);
    }
    made.setup.insert(made.setup.end(), state.begin(), state.end());
    for (draft_op leak : leaks) {
      leak.is_another = true;
      made.step->push_back(std::move(leak));
    }
    if (made.teardown.empty()) return made;
    for (const draft_op& array : state)
      made.teardown.insert(made.teardown.begin(),
                           {.what = draft_op::verb::free, .name = array.name});
    return made;
  }

 private:
  template <class Operation>
  static void combine(line_bytes& into, const line_bytes& other, Operation operation) {
    for (std::size_t line = 0; line < into.size(); ++line)
      std::ranges::transform(into[line], other[line], into[line].begin(), operation);
  }

  [[nodiscard]] line_bytes nothing() const {
    return {lines_.size(), std::vector<std::int64_t>(all_.runs.size())};
  }

  // Each line's growth, as the gate measures it. Only a line that grows in every run counts.
  [[nodiscard]] line_bytes lost_in_a_step() const {
    line_bytes lost = nothing();
    for (std::size_t line = 0; line < lines_.size() && all_.has_steps(); ++line) {
      const trace_site& origin = lines_[line]->origin;
      for (std::size_t run = 0; run < all_.runs.size(); ++run) {
        for (const block_group& group : all_.runs[run].measured->figures.blocks) {
          const bool is_of_the_line = group.measure == gauge_of(origin.kind) &&
                                      !is_set_aside(group.role) &&
                                      group.site.own.function == origin.where.own.function &&
                                      source_of(group.site) == source_of(origin.where) &&
                                      (origin.label.empty() || origin.label == group.name);
          if (is_of_the_line) lost[line][run] += std::llround(group.bytes.or_zero(number::growth));
        }
      }
      if (std::ranges::min(lost[line]) == 0) std::ranges::fill(lost[line], 0);
    }
    return lost;
  }

  // What a line holds, less what it has leaked in the steps so far.
  [[nodiscard]] std::int64_t net_of_leak(std::int64_t bytes, std::size_t line, std::size_t run,
                                         const trace_event& change) const {
    return std::max<std::int64_t>(bytes - lost_[line][run] * change.steps_begun, 0);
  }

  // Each line's lowest level in the later half of the steps.
  [[nodiscard]] line_bytes kept_between_steps() const {
    line_bytes kept = nothing();
    for (std::size_t run = 0; run < all_.runs.size() && all_.has_steps(); ++run) {
      const block_trace& trace = all_.runs[run].trace;
      std::vector<std::int64_t> levels(lines_.size());
      for (std::size_t index = 0;
           index < trace.events.size() && phase_at(trace, index) != run_phase::teardown; ++index) {
        const trace_event& change = trace.events[index];
        const std::size_t line = line_of_site_[change.site];
        const std::int64_t level = net_of_leak(levels[line] += change.bytes, line, run, change);
        kept[line][run] =
            2 * change.steps_begun <= trace.steps ? level : std::min(kept[line][run], level);
      }
    }
    return kept;
  }

  [[nodiscard]] line_bytes held_at(const peak_moment& moment) const {
    line_bytes held = nothing();
    for (std::size_t run = 0; run < all_.runs.size(); ++run) {
      const auto so_far = std::span(all_.runs[run].trace.events).first(moment.events[run] + 1);
      for (const trace_event& change : so_far)
        held[line_of_site_[change.site]][run] += change.bytes;
      for (std::size_t line = 0; line < lines_.size(); ++line)
        held[line][run] = net_of_leak(held[line][run], line, run, so_far.back());
    }
    return held;
  }

  // Arrays of one name are numbered, counting those of earlier calls that are still live.
  draft_ops allocations_of(const line_bytes& bytes) {
    draft_ops ops;
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      if (std::ranges::max(bytes[line]) == 0 || lines_[line]->origin.kind == memory_kind::pinned)
        continue;
      const series seen = all_.series_of(bytes[line]);
      const bool is_pooled = lines_[line]->origin.kind == memory_kind::pooled;
      draft_op& op = ops.emplace_back(allocation_at(
          *lines_[line], is_pooled ? formulas_.best_for_pooled(seen) : formulas_.best(seen)));
      const std::string family = family_of(op.name);
      const int number = ++uses_of_name_[family];
      op.name = number == 1 ? family : fmt::format("{}#{}", family, number);
    }
    return ops;
  }

  void add_moment(draft_ops& ops, const peak_moment& moment, const line_bytes& bytes) {
    const std::map<std::string, int> names_in_use = uses_of_name_;
    draft_op range{.what = draft_op::verb::range, .is_scoped = true, .body = allocations_of(bytes)};
    uses_of_name_ = names_in_use;
    if (range.body.empty()) return;
    const auto so_far = std::span(all_.runs.back().trace.events).first(moment.events.back() + 1);
    const auto latest =
        std::find_if_not(so_far.rbegin(), so_far.rend(), std::mem_fn(&trace_event::is_free));
    std::string title = "at " + family_of(all_.sites[latest->site].name);
    std::ranges::replace(title, '/', '_');
    range.name = title;
    for (int number = 2; std::ranges::count(ops, range.name, &draft_op::name) > 0; ++number)
      range.name = fmt::format("{} ({})", title, number);
    ops.push_back(std::move(range));
  }

  const run_set& all_;
  formula_chooser& formulas_;
  std::vector<const array_site*> lines_;  // one site of each
  std::vector<std::size_t> line_of_site_;
  line_bytes lost_;
  std::map<std::string, int> uses_of_name_;
};

}  // namespace

script_draft draft_outline(const run_set& all, formula_chooser& formulas) {
  return outline_drafter(all, formulas).run();
}

}  // namespace vramledger
