#include "gate/formats/file_keys.hpp"

#include <fmt/core.h>

namespace vramledger {

void transfer(json_slot& object, stack_line& frame) {
  object.required("function", frame.function);
  object.required("file", frame.file);
  object.required("line", frame.line);
  object.required("module", frame.module);
}

void transfer_source(json_slot& object, call_site& site) {
  if (object.in ? !object.in->find("source") : object.is_brief || site.stack.empty()) return;
  object.nested("source", [&](json_slot& source) {
    transfer(source, site.own);
    source.required("text", site.text);
    source.required("may_be_stale", site.may_be_stale);
    source.required("via", site.via);
    source.required("pool", site.pool);
    source.optional("possible_pool", site.possible_pool);
    source.optional("kept_by", site.kept_by);
    source.required("stack", site.stack);
    if (source.in ? source.in->find("caller").has_value() : !site.caller.function.empty())
      source.required("caller", site.caller);
  });
}

// "peak" includes the pools' memory, as a budget and a framework's own figure do. "gated_peak" is
// the peak without it, where the two differ.
void transfer(json_slot& object, figures& values) {
  for (const number which : {number::setup, number::growth, number::left})
    object.required(std::string(name_of(which)), values[which]);
  for (const number which : {number::steady, number::step_peak})
    object.optional(std::string(name_of(which)), values[which]);
  figure whole = values.whole_peak();
  figure gated = values.peak_with_pools ? values[number::peak] : std::nullopt;
  object.required("peak", whole);
  object.optional("gated_peak", gated);
  if (!object.in) return;
  values[number::peak] = gated ? gated : whole;
  if (gated) values.peak_with_pools = whole;
}

void transfer(json_slot& object, lasting_rise& rise) {
  object.required("bytes", rise.bytes);
  object.required("blocks", rise.blocks);
  object.required("blocks_made", rise.blocks_made);
  object.required("turns", rise.turns);
  object.required("calls", rise.calls);
}

void transfer(json_slot& object, block_trend& trend) {
  object.required("kind", trend.kind);
  object.optional("blocks_made", trend.blocks_made);
  object.optional("most_blocks", trend.most_blocks);
  object.optional("spread", trend.spread);
  object.optional("largest_turn", trend.largest_turn);
  object.optional("kept_blocks", trend.kept_blocks);
  object.optional("lag", trend.lag);
  object.optional("sizes_vary", trend.sizes_vary);
  if (trend.kind >= (object.is_brief ? trend_kind::cache : trend_kind::held))
    object.required("rise", trend.rise);
  if (object.is_brief) return;
  object.optional("shown_cap", trend.has_shown_cap);
  object.optional("given_back", trend.is_all_freed);
  object.optional("cache", trend.is_a_cache);
}

void transfer(json_slot& object, stack_figures& stack) {
  object.required("id", stack.id);
  object.required("peak", stack.peak);
  object.optional("large_blocks", stack.large_blocks);
  object.optional("between_runs", stack.between_runs);
  object.optional("varies", stack.varies);
  object.optional("swing", stack.swing);
  object.optional("spread", stack.spread);
  object.optional("early", stack.early);
  object.optional("carried", stack.carried);
  object.optional("thread_peak", stack.thread_peak);
  object.optional("overlap", stack.overlap);
}

void transfer(json_slot& object, block_group& group) {
  transfer(object, group.bytes);
  object.required("steady", group.bytes[number::steady]);  // null in a run with no steps
  object.required("range", group.range);
  object.required("name", group.name);
  object.required("gauge", group.measure);
  object.required("role", group.role);
  object.required("at_peak", group.at_peak);
  object.optional("statement", group.statement);
  object.optional("trend", group.trend);
  object.optional("stacks", group.stacks);
  object.optional("largest_block", group.largest_block);
  if (object.is_brief) return;
  transfer_source(object, group.site);
  object.required("place", group.place);
  object.required("suppressed", group.suppressed);
  object.required("blocks_left", group.blocks_left);
  object.required("most_blocks", group.most_blocks);
  object.required("block_bytes", group.block_bytes);
  object.optional("blocks_made", group.blocks_made);
  object.required("late_rise", group.bytes.late_rise);
}

void transfer(json_slot& list, timeline_point& point) {
  std::vector parts{point.steps, point.low, point.high};
  transfer(list, parts);
  if (parts.size() != 3) list.in->fail("a timeline point is not three numbers", "Restore the file");
  if (list.in) point = {.steps = parts[0], .low = parts[1], .high = parts[2]};
}

void transfer(json_slot& object, step_kernel& kernel) {
  object.required("name", kernel.name);
  object.required("found", kernel.was_found);
  object.required("count_varies", kernel.count_varies);
  object.optional("optimizer", kernel.is_the_optimizer);
  object.optional("replayed", kernel.is_replayed);
}

void transfer(json_slot& object, pool_split& split) {
  object.required("live", split.live);
  object.required("idle", split.idle);
}

void transfer(json_slot& object, pool_figures& pool) {
  transfer(object, pool.at_peak);
  object.required("name", pool.name);
  object.required("framework", pool.belongs_to_framework);
  object.required("most_held", pool.most_held);
  if (!object.is_brief) object.optional("at_out_of_memory", pool.at_refusal);
}

void transfer(json_slot& object, padding_choice& choice) {
  object.required("name", choice.name);
  object.required("bytes", choice.bytes);
  object.required("padded", choice.is_padded);
}

void transfer(json_slot& object, refusal& refused) {
  object.required("bytes", refused.bytes);
  transfer_source(object, refused.site);
}

void transfer(json_slot& object, delayed_reuse& delayed) {
  object.required("chunks", delayed.chunks);
  transfer_source(object, delayed.site);
}

namespace {

void transfer_range_peaks(json_slot& object, std::vector<range_figures>& ranges) {
  std::map<std::string, std::map<gauge, double>> peaks;
  for (const range_figures& range : ranges) {
    std::map<gauge, double>& of_range = peaks[range.path];
    for (const auto& [measure, values] : range.gauges) {
      if (values[number::peak] > 0) of_range[measure] = *values[number::peak];
    }
  }
  object.required("range_peaks", peaks);
  if (!object.in) return;
  for (const auto& [path, of_range] : peaks) {
    ranges.push_back({path});
    for (const auto& [measure, peak] : of_range) ranges.back().gauges[measure][number::peak] = peak;
  }
}

}  // namespace

void transfer(json_slot& object, measurement& all) {
  object.required("steps", all.steps);
  object.optional("step_kernel", all.kernel);
  object.required("warmup", all.warmup);
  object.required("window", all.window);
  object.optional("window_error", all.window_error);
  object.required("context", all.context);
  object.required("gauges", all.gauges);
  if (object.in) std::erase_if(all.gauges, [](const auto& each) { return !each.second.known(); });
  object.nested("taken", [&](json_slot& taken) {
    taken.required("exact", all.taken_exact);
    taken.required("measured", all.taken_measured);
  });
  object.optional("elastic", all.elastic);
  object.optional("pools_aside", all.sets_pools_aside);
  object.optional("pools", all.pools);
  object.optional("paddings", all.paddings);
  object.optional("out_of_memory", all.refused);
  object.optional("delayed_reuse", all.delayed);
  object.optional("lacks", all.missing);
  object.required("blocks", all.blocks);
  object.required("timeline", all.timeline);
  if (object.is_brief) transfer_range_peaks(object, all.ranges);
}

// "cause" is "GAUGE:RANGE:NAME". For an overhead NAME is only for the reader, and "cause_role" is
// what is matched.
void transfer(json_slot& object, cause_id& cause) {
  object.optional("cause_role", cause.overhead);
  std::string text = cause.owner;
  if (cause.measure) text = fmt::format("{}:{}", name_of(*cause.measure), text);
  if (cause.overhead) text += fmt::format(":{}", title_of(*cause.overhead));
  object.required("cause", text);
  if (!object.in) return;
  const std::size_t colon = text.find(':');
  if (colon != std::string::npos) cause.measure = named<gauge>(text.substr(0, colon));
  cause.owner = cause.measure ? text.substr(colon + 1) : text;
  if (cause.overhead) cause.owner = cause.owner.substr(0, cause.owner.rfind(':'));
}

void transfer(json_slot& object, software& environment) {
  object.required("driver", environment.driver);
  object.required("toolkit", environment.toolkit);
  object.required("module_loading", environment.module_loading);
}

void transfer(json_slot& object, invocation::input& file) {
  object.required("name", file.name);
  object.required("hash", file.hash);
}

void transfer(json_slot& object, invocation& given) {
  object.required("program", given.program);
  object.required("arguments", given.arguments);
  object.optional("variables", given.variables);
  object.optional("ignored_arguments", given.ignored_arguments);
  object.required("suppressions", given.suppressions);
  object.required("inputs", given.inputs);
  object.optional("step_range", given.step_range);
}

void transfer(json_slot& object, card_total& total) {
  object.required("at_once", total.at_once);
  object.required("at_worst", total.at_worst);
  object.required("users", total.users);
}

void transfer(json_slot& object, array_formula& formula) {
  object.required("name", formula.name);
  object.required("bytes", formula.bytes);
  object.required("source", formula.source);
  object.optional("approximate", formula.error);
}

void transfer(json_slot& object, array_share& array) {
  object.required("name", array.name);
  object.required("bytes", array.bytes);
  object.required("share", array.share);
}

void transfer(json_slot& object, largest_fit& fit) {
  object.required("param", fit.param);
  object.required("card", fit.card);
  object.required("room", fit.room);
  object.required("largest", fit.value);
  object.optional("doubt", fit.doubt);
  if (!object.is_brief) object.optional("arrays", fit.arrays);
}

void transfer(json_slot& object, curve_point& point) {
  object.required("value", point.value);
  object.required("bytes", point.bytes);
  object.required("recorded", point.was_recorded);
}

void transfer(json_slot& object, peak_curve& curve) {
  transfer(object, curve.limit);
  object.required("points", curve.points);
  object.optional("remark", curve.remark);
}

void transfer(json_slot& object, sizing& sizes) {
  object.required("params", sizes.params);
  object.required("formulas", sizes.formulas);
  object.optional("approximate", sizes.why_approximate);
  object.optional("budget_doubt", sizes.budget_doubt);
  object.optional("pool_allowance", sizes.pool_allowance);
  object.optional("fits", sizes.fits);
  object.optional("curves", sizes.curves);
}

void transfer(json_slot& object, debt_entry& debt) {
  object.required("check", debt.raised);
  object.required("gauge", debt.measure);
  object.required("range", debt.range);
  object.required("value", debt.value);
  object.required("reason", debt.reason);
  object.optional("per_call", debt.is_per_call);
  transfer(object, debt.cause);
}

void transfer(json_slot& object, baseline& stored) {
  if (object.in) object.in->require_version();
  int version = format_version;
  object.is_brief = true;
  object.required("version", version);
  object.required("name", stored.name);
  object.required("counted", stored.counted);
  object.required("counted_at", stored.counted_at);
  transfer(object, stored.figures);
  object.required("debt", stored.debt);
  object.optional("spread", stored.spread);
  object.optional("range_spread", stored.range_spread);
  object.optional("tolerated", stored.tolerated);
  object.optional("ranks", stored.processes.ranks);
  object.optional("processes", stored.processes.names);
  object.optional("death", stored.death);
  object.optional("card_total", stored.card);
  object.optional("invocation", stored.given);
  object.optional("sizing", stored.sizes);
  object.optional("exec", stored.from_exec);
  object.optional("scope", stored.from_scope);
  object.optional("in_fixtures", stored.in_fixtures);
  object.optional("environment", stored.environment);
  if (version < format_version) upgrade(object, stored);
  object.refuse_other_keys();
}

}  // namespace vramledger
