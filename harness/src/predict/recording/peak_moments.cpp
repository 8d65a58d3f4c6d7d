#include "predict/recording/peak_moments.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "predict/formulas/estimate.hpp"
#include "predict/recording/step_cuts.hpp"

namespace vramledger {
namespace {

// A moment that adds less than this to the peak is not worth its lines.
constexpr double least_share_gained = 0.005;
constexpr std::size_t most_candidates = 64;

// Runs differ in a few blocks, as when a kernel needs a workspace only at some sizes. An event that
// comes equally often in all runs is an anchor: after the same number of them, all runs are at
// the same place in the code. Only their number counts, since a cache may free its blocks in any
// order.
using anchor = std::pair<run_phase, event_key>;

struct code_position {
  run_phase phase = run_phase::setup;
  std::ptrdiff_t anchors_in_all = 0;  // which tells a rare step from a usual one
  std::ptrdiff_t anchors_before = 0;
  auto operator<=>(const code_position&) const = default;
};

// The setup, one step, or the teardown.
struct phase_events {
  run_phase phase = run_phase::setup;
  std::span<const trace_event> events;
};

struct level_at {
  std::int64_t bytes = -1;
  std::size_t event = 0;
};

struct candidate {
  run_phase phase = run_phase::setup;
  std::vector<level_at> levels;  // by run
  std::string trend;
  std::string estimate;
};

std::vector<phase_events> split_into_phases(const block_trace& trace) {
  std::vector<phase_events> phases;
  for (std::size_t index = 0; index < trace.events.size(); ++index) {
    const run_phase phase = phase_at(trace, index);
    const bool goes_on = !phases.empty() && phases.back().phase == phase &&
                         (phase != run_phase::step ||
                          trace.events[index].steps_begun == trace.events[index - 1].steps_begun);
    if (!goes_on) phases.push_back({phase, {&trace.events[index], 0}});
    phases.back().events = {phases.back().events.data(), phases.back().events.size() + 1};
  }
  return phases;
}

std::set<anchor> anchors_of(const run_set& all) {
  std::vector<std::map<anchor, std::int64_t>> most_visits;
  for (const run_set::run& run : all.runs) {
    auto& of_run = most_visits.emplace_back();
    for (const auto& [phase, events] : split_into_phases(run.trace)) {
      std::map<event_key, std::int64_t> visits;
      for (const trace_event& change : events) {
        std::int64_t& most = of_run[{phase, event_key_of(change)}];
        most = std::max(most, ++visits[event_key_of(change)]);
      }
    }
  }
  std::set<anchor> shared;
  for (const auto& entry : most_visits.front()) {
    const auto agrees = [&](auto& of_run) { return of_run[entry.first] == entry.second; };
    if (std::ranges::all_of(most_visits, agrees)) shared.insert(entry.first);
  }
  return shared;
}

// The highest level at each code position. The last candidate is the peak of each whole run.
std::vector<candidate> candidates_in(const run_set& all) {
  const std::set<anchor> anchors = anchors_of(all);
  std::map<code_position, std::vector<level_at>> highest;
  candidate peaks{.levels = std::vector<level_at>(all.runs.size())};
  for (std::size_t run = 0; run < all.runs.size(); ++run) {
    const block_trace& trace = all.runs[run].trace;
    std::int64_t level = 0;
    std::size_t index = 0;
    for (const phase_events& part : split_into_phases(trace)) {
      const auto is_anchor = [&](const trace_event& change) {
        return anchors.contains({part.phase, event_key_of(change)});
      };
      code_position here{part.phase, std::ranges::count_if(part.events, is_anchor)};
      for (const trace_event& change : part.events) {
        if (all.sites[change.site].origin.kind != memory_kind::pinned) level += change.bytes;
        if (is_anchor(change)) ++here.anchors_before;
        for (level_at* so_far :
             {&highest.try_emplace(here, all.runs.size()).first->second[run], &peaks.levels[run]}) {
          if (level > so_far->bytes) *so_far = {level, index};
        }
        ++index;
      }
    }
  }
  std::vector<candidate> candidates;
  for (auto& [where, levels] : highest) {
    const bool is_in_every_run = std::ranges::min(levels, {}, &level_at::bytes).bytes >= 0;
    if (is_in_every_run) candidates.push_back({where.phase, std::move(levels)});
  }
  candidates.push_back(std::move(peaks));
  return candidates;
}

std::int64_t rise_of(const candidate& each, std::size_t run) {
  return each.levels[run].bytes - std::ranges::min(each.levels, {}, &level_at::bytes).bytes;
}

// Drops each candidate that is no higher than another in any run and rises no faster, since it is
// never the peak.
std::vector<candidate> without_dominated(std::vector<candidate> candidates) {
  std::ranges::stable_sort(candidates, std::greater{}, [](const candidate& each) {
    return std::tuple(rise_of(each, each.levels.size() - 1), each.levels.back().bytes,
                      each.phase == run_phase::step);
  });
  std::vector<candidate> kept;
  for (candidate& each : candidates) {
    const auto dominates_it = [&](const candidate& other) {
      const double noise = least_share_gained / 4 * static_cast<double>(other.levels.back().bytes);
      for (std::size_t run = 0; run < each.levels.size(); ++run) {
        if (each.levels[run].bytes > other.levels[run].bytes + noise ||
            rise_of(each, run) > rise_of(other, run) + noise)
          return false;
      }
      return true;
    };
    if (std::ranges::none_of(kept, dominates_it)) kept.push_back(std::move(each));
  }
  return kept;
}

// Points far beyond the recorded sizes: in each param alone, and in all together.
std::vector<point> far_points(const run_set& all) {
  std::vector<point> points;
  for (const std::int64_t factor : {1024, 64, 8, 2}) {
    point in_all = all.runs.back().at;
    for (std::size_t param = 0; param < in_all.size(); ++param) {
      points.emplace_back(all.runs.back().at)[param] *= factor;
      in_all[param] *= factor;
    }
    points.push_back(std::move(in_all));
  }
  return points;
}

// Adds the highest of the candidates, unless one that is chosen comes close to it.
template <class Height>
void choose_highest(std::vector<const candidate*>& chosen, std::span<const candidate> candidates,
                    Height height_of) {
  if (candidates.empty()) return;
  const candidate& highest = *std::ranges::max_element(candidates, {}, height_of);
  const auto comes_close = [&](const candidate* each) {
    return static_cast<double>(height_of(*each)) >=
           (1 - least_share_gained) * static_cast<double>(height_of(highest));
  };
  if (height_of(highest) > 0 && std::ranges::none_of(chosen, comes_close))
    chosen.push_back(&highest);
}

}  // namespace

run_phase phase_at(const block_trace& trace, std::size_t index) {
  const std::int64_t begun = trace.events[index].steps_begun;
  if (trace.steps == 0 || begun == 0) return run_phase::setup;
  const bool is_past_the_steps =
      trace.steps_are_launches ? begun >= trace.steps : index >= trace.end_of_marked_steps;
  return is_past_the_steps ? run_phase::teardown : run_phase::step;
}

std::vector<peak_moment> peak_moments_of(const run_set& all) {
  std::vector<candidate> candidates = candidates_in(all);
  const candidate peaks = std::move(candidates.back());
  candidates.pop_back();
  // The highest moment of a step is always kept, since a reader looks for it first.
  const auto level_in_a_step = [](const candidate& each) {
    return each.phase == run_phase::step ? each.levels.back().bytes : 0;
  };
  const candidate of_steps =
      candidates.empty() ? peaks : std::ranges::max(candidates, {}, level_in_a_step);
  candidates = without_dominated(std::move(candidates));
  const std::span<candidate> steepest =
      std::span(candidates).first(std::min(candidates.size(), most_candidates));
  for (candidate& each : steepest) {
    std::vector<std::int64_t> levels;
    levels.reserve(each.levels.size());
    for (const level_at& level : each.levels) levels.push_back(level.bytes);
    each.trend = trend_of(all.series_of(levels));
    each.estimate = estimate_for(all.series_of(levels));
  }

  std::vector<const candidate*> chosen;
  // Both curves are used, since a noisy moment's high estimate may hide one that is really higher.
  for (const point& at : far_points(all)) {
    for (const auto curve : {&candidate::trend, &candidate::estimate})
      choose_highest(chosen, steepest, [&](const candidate& each) {
        return evaluate(each.*curve, all.params, at).value_or(0);
      });
  }
  for (std::size_t run = all.runs.size(); run-- > 0;) {
    const auto level_of = [&](const candidate& each) { return each.levels[run].bytes; };
    choose_highest(chosen, candidates, level_of);
    choose_highest(chosen, {&peaks, 1}, level_of);
  }
  const auto is_of_a_step = [](const candidate* each) { return each->phase == run_phase::step; };
  if (is_of_a_step(&of_steps) && std::ranges::none_of(chosen, is_of_a_step))
    chosen.push_back(&of_steps);
  std::ranges::sort(chosen, {}, [](const candidate* each) {
    return std::pair(each->phase, each->levels.back().event);
  });

  std::vector<peak_moment> moments;
  for (const candidate* each : chosen) {
    peak_moment& moment = moments.emplace_back(peak_moment{each->phase});
    for (const level_at& level : each->levels) moment.events.push_back(level.event);
  }
  return moments;
}

}  // namespace vramledger
