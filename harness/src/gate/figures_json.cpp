#include "gate/figures_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "gate/cause_json.hpp"
#include "gate/pool_json.hpp"
#include "gate/program_json.hpp"
#include "gate/sizing_json.hpp"
#include "gate/trend_json.hpp"
#include "support/json_optional.hpp"

namespace vramledger {
namespace {

std::string key_of(auto value) {
  return std::string(name_of(value));
}

// The first release wrote `steady` for sums and blocks alone. Elsewhere it and `step_peak` stand
// only where they are known, so that its baselines keep their hashes.
bool is_always_written(number which, bool with_steady) {
  return which != number::step_peak && (with_steady || which != number::steady);
}

json numbers_to_json(const figures& values, bool with_steady) {
  json object = json::object();
  for (const number which : all_numbers) {
    if (values[which] || is_always_written(which, with_steady))
      object[key_of(which)] = to_json(values[which]);
  }
  return object;
}

figures read_numbers(const json_node& node, bool with_steady) {
  figures values;
  for (const number which : all_numbers) {
    if (is_always_written(which, with_steady) || node.find(key_of(which)))
      values[which] = read_figure(node.at(key_of(which)));
  }
  return values;
}

gauge_figures read_gauges(const json_node& node) {
  gauge_figures gauges;
  for (const auto& [name, entry] : node.members()) {
    const figures values = read_numbers(entry, false);
    if (values.known()) gauges[entry.as_choice<gauge>(name)] = values;
  }
  return gauges;
}

json ranges_to_json(const measurement& all) {
  figures nothing = all[gauge::allocated];
  nothing[number::step_peak].reset();
  for (figure& value : nothing.values) {
    if (value) value = 0;
  }
  json ranges = json::array();
  for (const range_figures& range : all.ranges) {
    json gauges = {{"allocated", numbers_to_json(nothing, false)}};
    for (const auto& [measure, values] : range.gauges)
      gauges[key_of(measure)] = numbers_to_json(values, false);
    ranges.push_back({{"path", range.path}, {"calls", range.calls}, {"gauges", std::move(gauges)}});
    if (range.is_of_a_library) ranges.back()["library"] = true;
  }
  return ranges;
}

json range_peaks_to_json(const measurement& all) {
  json ranges = json::object();
  for (const range_figures& range : all.ranges) {
    json& peaks = ranges[range.path] = json::object();
    for (const auto& [measure, values] : range.gauges) {
      if (values[number::peak] > 0) peaks[key_of(measure)] = to_json(values[number::peak]);
    }
  }
  return ranges;
}

std::vector<range_figures> read_ranges(const json_node& object, detail level) {
  std::vector<range_figures> ranges;
  if (level == detail::result) {
    for (const json_node& range : object.at("ranges").items()) {
      ranges.push_back(
          {range.at("path").text(), range.at("calls").integer(), read_gauges(range.at("gauges"))});
      if (const auto library = range.find("library"))
        ranges.back().is_of_a_library = library->boolean();
    }
    return ranges;
  }
  for (const auto& [path, peaks] : object.at("range_peaks").members()) {
    range_figures& range = ranges.emplace_back(range_figures{path});
    for (const auto& [name, peak] : peaks.members())
      range.gauges[peak.as_choice<gauge>(name)][number::peak] = peak.real();
  }
  return ranges;
}

json group_to_json(const block_group& group, detail level) {
  json object = numbers_to_json(group.bytes, true);
  object.update({{"range", group.range},
                 {"name", group.name},
                 {"gauge", key_of(group.measure)},
                 {"role", key_of(group.role)},
                 {"at_peak", to_json(group.at_peak)}});
  if (!group.statement.empty()) object["statement"] = group.statement;
  write_trend(object, group.trend, level);
  if (level == detail::result) {
    write_site(object, group.site);
    object.update({{"place", group.place},
                   {"suppressed", group.suppressed},
                   {"blocks_left", group.blocks_left},
                   {"most_blocks", group.most_blocks},
                   {"block_bytes", group.block_bytes},
                   {"blocks_made", group.blocks_made},
                   {"late_rise", to_json(group.bytes.late_rise)}});
  }
  return object;
}

block_group read_group(const json_node& node, detail level) {
  block_group group{.range = node.at("range").text(),
                    .name = node.at("name").text(),
                    .measure = node.at("gauge").choice<gauge>(),
                    .role = node.at("role").choice<block_role>(),
                    .bytes = read_numbers(node, true),
                    .at_peak = node.at("at_peak").real(),
                    .trend = read_trend(node)};
  if (const auto statement = node.find("statement")) group.statement = statement->text();
  if (level == detail::result) {
    group.site = read_site(node);
    if (const auto made = node.find("blocks_made")) group.blocks_made = made->integer();
    group.place = node.at("place").text();
    group.suppressed = node.at("suppressed").boolean();
    group.blocks_left = node.at("blocks_left").integer();
    group.most_blocks = node.at("most_blocks").integer();
    group.block_bytes = node.at("block_bytes").integer();
    group.bytes.late_rise = node.at("late_rise").real();
  }
  return group;
}

json taken_to_json(const figures& exact, const figures& measured) {
  return {{"exact", numbers_to_json(exact, true)}, {"measured", numbers_to_json(measured, true)}};
}

void write_trends(json& object, const gauge_figures& gauges) {
  json& trends = object["trends"] = json::object();
  for (const auto& [measure, values] : gauges) {
    if (values.late_rise == 0 && !values.uneven && !values.grows_by_owners && !values.grows_in)
      continue;
    json& trend = trends[key_of(measure)] = {{"late_rise", to_json(values.late_rise)},
                                             {"uneven", values.uneven}};
    if (values.grows_by_owners) trend["by_owners"] = true;
    if (const auto& loop = values.grows_in)
      trend["loop"] = {{"kernel", loop->kernel}, {"window", loop->window}};
  }
}

void read_trends(const json_node& object, gauge_figures& gauges) {
  for (const auto& [name, trend] : object.at("trends").members()) {
    figures& values = gauges[trend.as_choice<gauge>(name)];
    values.late_rise = trend.at("late_rise").real();
    values.uneven = trend.at("uneven").boolean();
    if (const auto by_owners = trend.find("by_owners"))
      values.grows_by_owners = by_owners->boolean();
    if (const auto loop = trend.find("loop"))
      values.grows_in = {loop->at("kernel").text(), loop->at("window").integer()};
  }
}

json net_to_json(const net_figures& net, detail level) {
  json object = {{"gauges", json::object()},
                 {"taken", taken_to_json(net.taken_exact, net.taken_measured)}};
  for (const auto& [measure, values] : net.gauges)
    object["gauges"][key_of(measure)] = numbers_to_json(values, false);
  if (level == detail::result) write_trends(object, net.gauges);
  return object;
}

net_figures read_net(const json_node& node, detail level) {
  net_figures net{read_gauges(node.at("gauges")), read_numbers(node.at("taken").at("exact"), true),
                  read_numbers(node.at("taken").at("measured"), true)};
  if (level == detail::result) read_trends(node, net.gauges);
  return net;
}

tolerated_rises read_tolerated(const json_node& object) {
  tolerated_rises rises;
  const auto checks = object.find("tolerated");
  if (!checks) return rises;
  for (const auto& [raised, gauges] : checks->members()) {
    for (const auto& [name, rise] : gauges.members())
      rises[{gauges.as_choice<check>(raised), rise.as_choice<gauge>(name)}] = rise.real();
  }
  return rises;
}

timeline_point read_point(const json_node& node) {
  const std::vector<json_node> parts = node.items();
  if (parts.size() != 3) node.fail("a timeline point is not three numbers", "Restore the file");
  return {parts[0].integer(), parts[1].integer(), parts[2].integer()};
}

}  // namespace

json to_json(const figure& value) {
  if (!value) return nullptr;
  const bool is_whole = std::abs(*value) < 0x1p63 && *value == std::floor(*value);
  return is_whole ? json(static_cast<std::int64_t>(*value)) : json(*value);
}

figure read_figure(const json_node& node) {
  return unless_null(node, &json_node::real);
}

void write_measurement(json& object, const measurement& figures, detail level) {
  object["steps"] = figures.steps;
  write_step_kernel(object, figures.kernel);
  object["warmup"] = figures.warmup;
  object["window"] = figures.window;
  object["context"] = to_json(figures.context);
  object["taken"] = taken_to_json(figures.taken_exact, figures.taken_measured);
  if (figures.net) object["net"] = net_to_json(*figures.net, level);
  write_pools(object, figures, level);
  json& gauges = object["gauges"] = json::object();
  for (const gauge measure : all_gauges) {
    const bool is_shown_when_unknown =
        level == detail::result && presence_of(measure) != gauge_traits::presence::in_programs;
    if (is_shown_when_unknown || figures[measure].known())
      gauges[key_of(measure)] = numbers_to_json(figures[measure], false);
  }
  if (level == detail::result) {
    gauges["measured"]["context"] = to_json(figures.context);
    object["ranges"] = ranges_to_json(figures);
    write_trends(object, figures.gauges);
  } else {
    object["range_peaks"] = range_peaks_to_json(figures);
  }
  json& blocks = object["blocks"] = json::array();
  for (const block_group& group : figures.blocks) blocks.push_back(group_to_json(group, level));
  json& timeline = object["timeline"] = json::object();
  for (const auto& [measure, points] : figures.timeline) {
    json& line = timeline[key_of(measure)] = json::array();
    for (const timeline_point& point : points) line.push_back({point.steps, point.low, point.high});
  }
}

measurement read_measurement(const json_node& object, detail level) {
  measurement all{.steps = object.at("steps").integer(),
                  .kernel = read_step_kernel(object),
                  .warmup = object.at("warmup").integer(),
                  .window = object.at("window").integer(),
                  .gauges = read_gauges(object.at("gauges")),
                  .taken_exact = read_numbers(object.at("taken").at("exact"), true),
                  .taken_measured = read_numbers(object.at("taken").at("measured"), true),
                  .context = read_figure(object.at("context")),
                  .ranges = read_ranges(object, level)};
  for (const json_node& group : object.at("blocks").items())
    all.blocks.push_back(read_group(group, level));
  for (const auto& [name, line] : object.at("timeline").members()) {
    auto& points = all.timeline[line.as_choice<gauge>(name)];
    for (const json_node& point : line.items()) points.push_back(read_point(point));
  }
  if (const auto net = object.find("net")) all.net = read_net(*net, level);
  read_pools(object, all);
  if (level == detail::result) read_trends(object, all.gauges);
  return all;
}

json spread_to_json(const gauge_figures& spread) {
  json object = json::object();
  for (const auto& [measure, values] : spread)
    object[key_of(measure)] = numbers_to_json(values, true);
  return object;
}

gauge_figures read_spread(const json_node& node) {
  gauge_figures spread;
  for (const auto& [name, entry] : node.members())
    spread[entry.as_choice<gauge>(name)] = read_numbers(entry, true);
  return spread;
}

void write_range_spread(json& object, const std::optional<range_spreads>& spread) {
  if (!spread) return;
  json& ranges = object["range_spread"] = json::object();
  for (const auto& [key, bytes] : *spread) ranges[key.first][key_of(key.second)] = to_json(bytes);
}

std::optional<range_spreads> read_range_spread(const json_node& object) {
  const auto ranges = object.find("range_spread");
  if (!ranges) return std::nullopt;
  range_spreads spread;
  for (const auto& [path, gauges] : ranges->members()) {
    for (const auto& [name, value] : gauges.members())
      spread[{path, value.as_choice<gauge>(name)}] = value.real();
  }
  return spread;
}

json to_json(const software& environment) {
  return {{"driver", environment.driver},
          {"toolkit", environment.toolkit},
          {"module_loading", environment.module_loading}};
}

software read_software(const json_node& node) {
  return {node.at("driver").text(), node.at("toolkit").text(), node.at("module_loading").text()};
}

json to_json(const baseline& stored) {
  json object = {{"version", format_version},
                 {"name", stored.name},
                 {"counted", to_json(stored.counted)},
                 {"counted_at", key_of(stored.counted_at)},
                 {"debt", json::array()}};
  write_measurement(object, stored.figures, detail::baseline);
  for (const debt_entry& debt : stored.debt) {
    object["debt"].push_back({{"check", key_of(debt.raised)},
                              {"gauge", key_of(debt.measure)},
                              {"range", debt.range},
                              {"value", to_json(debt.value)},
                              {"reason", debt.reason}});
    write_cause(object["debt"].back(), debt.cause);
    if (!debt.is_per_step) object["debt"].back()["per_call"] = true;
  }
  if (!stored.spread.empty()) object["spread"] = spread_to_json(stored.spread);
  write_range_spread(object, stored.range_spread);
  for (const auto& [key, rise] : stored.tolerated)
    object["tolerated"][key_of(key.first)][key_of(key.second)] = to_json(rise);
  if (stored.processes.ranks != 0) object["ranks"] = stored.processes.ranks;
  if (!stored.processes.names.empty()) object["processes"] = stored.processes.names;
  write_invocation(object, stored.given);
  write_sizing(object, stored.sizes);
  if (stored.from_exec) object["exec"] = true;
  if (stored.from_scope) object["scope"] = true;
  if (stored.environment) object["environment"] = to_json(*stored.environment);
  return object;
}

baseline read_baseline(const json_node& node) {
  node.require_version();
  node.allow_keys(spellings("version", "name", "counted", "counted_at", "debt", "spread", "ranks",
                            "processes", "environment", "exec", "steps", "warmup", "window",
                            "context", "taken", "gauges", "range_peaks", "blocks", "timeline",
                            "step_kernel", "invocation", "net", "pools", "paddings", "sizing",
                            "range_spread", "tolerated", "scope"));
  baseline stored{.name = node.at("name").text(),
                  .counted = read_figure(node.at("counted")),
                  .counted_at = node.at("counted_at").choice<counted_moment>(),
                  .figures = read_measurement(node, detail::baseline),
                  .given = read_invocation(node),
                  .sizes = read_sizing(node),
                  .range_spread = read_range_spread(node),
                  .tolerated = read_tolerated(node)};
  for (const json_node& debt : node.at("debt").items()) {
    stored.debt.push_back({debt.at("check").choice<check>(), debt.at("gauge").choice<gauge>(),
                           debt.at("range").text(), debt.at("value").real(), read_cause(debt),
                           debt.at("reason").text(), !debt.find("per_call")});
  }
  if (const auto spread = node.find("spread")) stored.spread = read_spread(*spread);
  if (const auto ranks = node.find("ranks")) stored.processes.ranks = ranks->integer();
  if (const auto names = node.find("processes")) stored.processes.names = names->texts();
  if (const auto from_exec = node.find("exec")) stored.from_exec = from_exec->boolean();
  if (const auto from_scope = node.find("scope")) stored.from_scope = from_scope->boolean();
  if (const auto environment = node.find("environment"))
    stored.environment = read_software(*environment);
  return stored;
}

}  // namespace vramledger
