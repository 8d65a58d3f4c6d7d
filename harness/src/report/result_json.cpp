#include "report/result_json.hpp"

#include "gate/formats/file_keys.hpp"
#include "report/explanation_json.hpp"
#include "report/totals.hpp"

namespace vramledger {

void transfer(json_slot& object, suspect& named) {
  object.required("range", named.range);
  object.required("name", named.name);
  object.required("place", named.place);
  object.required("detail", named.detail);
  transfer_source(object, named.site);
}

void transfer(json_slot& object, finding& each) {
  object.required("check", each.raised);
  object.required("gauge", each.measure);
  object.required("range", each.range);
  object.required("value", each.value);
  object.required("limit", each.limit);
  object.required("message", each.message);
  object.required("hint", each.hint);
  object.required("suspects", each.suspects);
  transfer(object, each.cause);
}

void transfer(json_slot& object, stated_allowance& each) {
  object.required("reason", each.given.why);
  object.required("owner", each.given.owner);
  object.required("size", each.given.size);
  object.required("used", each.used);
  object.required("gauge", each.measure);
  object.required("figure", each.figure_name);
  object.required("range", each.range);
}

void transfer(json_slot& object, margin& to_fail) {
  object.required("peak", to_fail.peak);
  object.required("rise", to_fail.anywhere);
  object.required("at_varying_owners", to_fail.at_varying_owners);
}

void transfer(json_slot& object, tolerance& allowed) {
  object.required("unit", allowed.kind);
  object.required("amount", allowed.amount);
}

void transfer(json_slot& object, expectation& expected) {
  object.required("check", expected.raised);
  object.required("gauge", expected.measure);
  object.required("range", expected.range);
  object.required("against", expected.against);
}

void transfer(json_slot& object, device_identity& device) {
  object.required("profile", device.profile);
  object.required("name", device.name);
  object.required("uuid", device.uuid);
  object.required("predicted", device.predicted);
  object.required("capacity", device.capacity);
}

void transfer(json_slot& object, blind_pool& pool) {
  object.required("name", pool.name);
  object.required("share", pool.share);
  object.required("accepted", pool.is_accepted);
  object.optional("reason", pool.why);
}

void transfer(json_slot& object, breakdown_part& part) {
  object.required("name", part.name);
  object.required("range", part.range);
  object.required("bytes", part.bytes);
}

void transfer(json_slot& object, range_figures& range) {
  object.required("path", range.path);
  object.required("calls", range.calls);
  object.required("gauges", range.gauges);
  object.optional("library", range.belongs_to_library);
}

void transfer(json_slot& object, other_loop& loop) {
  object.required("kernel", loop.kernel);
  object.required("window", loop.window);
}

namespace {

void transfer_trends(json_slot& trends, gauge_figures& gauges) {
  if (!trends.in) *trends.out = json::object();
  for (auto& entry : gauges) {
    const std::string key(name_of(entry.first));
    figures& values = entry.second;
    const bool says_nothing =
        values.late_rise == 0 && !values.uneven && !values.grows_by_owners && !values.grows_in;
    if (trends.in ? !trends.in->find(key) : says_nothing) continue;
    trends.nested(key, [&](json_slot& trend) {
      trend.required("late_rise", values.late_rise);
      trend.required("uneven", values.uneven);
      trend.optional("by_owners", values.grows_by_owners);
      trend.optional("loop", values.grows_in);
    });
  }
}

// Writes the usual gauges even where they are unknown or unused, so that a reader can rely on their
// keys.
void write_usual_gauges(json& result, const measurement& all) {
  for (const gauge measure : all_gauges) {
    if (!all[measure].known() && presence_of(measure) != gauge_traits::presence::in_programs)
      result["gauges"][std::string(name_of(measure))] = as_json(figures{});
  }

  figures nothing;
  for (const number which :
       {number::setup, number::peak, number::growth, number::left, number::steady}) {
    if (all[gauge::allocated][which]) nothing[which] = 0;
  }
  for (json& range : result["ranges"]) range["gauges"].emplace("allocated", as_json(nothing));
}

// The file has a run's broken assertions and its staleness only as findings, so rebuild them from
// those.
void read_back_from_findings(measured_run& run, const std::vector<finding>& findings) {
  for (const finding& each : findings) {
    if (each.raised == check::assertion) {
      const suspect where = each.suspects.empty() ? suspect{} : each.suspects.front();
      const std::string statement = each.cause.owner.substr(each.cause.owner.find(':') + 1);
      run.broken_assertions.push_back({.range = each.range,
                                       .message = each.message,
                                       .array = where.name,
                                       .statement = statement,
                                       .moment = where.place});
    } else if (each.raised == check::stale) {
      run.stale = {each.message};
      for (const suspect& array : each.suspects)
        run.stale->arrays.push_back(
            {.name = array.name, .detail = array.detail, .place = array.place, .site = array.site});
    }
  }
}

}  // namespace

void transfer(json_slot& object, measured_run& run) {
  object.required("name", run.name);
  object.required("case", run.case_name);
  object.required("file", run.file);
  object.required("description", run.description);
  object.required("program", run.is_program);
  object.optional("python", run.runs_python);
  object.optional("profiled", run.is_profiled);
  object.optional("server", run.is_server);
  object.optional("test", run.is_test);
  object.optional("recorded", run.is_recorded);
  object.required("rank", run.rank);
  object.required("ranks", run.processes.ranks);
  object.optional("least_ranks", run.least_ranks);
  object.optional("job", run.job);
  object.required("processes", run.processes.names);
  object.optional("shorter_names", run.shorter_names);
  object.optional("death", run.death);
  object.optional("card_total", run.card);
  object.required("device", run.device);
  object.required("environment", run.device.environment);
  object.optional("several_runs", run.merges_several_runs);
  object.required("spread", run.spread);
  object.optional("range_spread", run.range_spread);
  object.required("faults", run.faults);
  object.required("cut_short", run.cut_short);
  object.optional("sizing", run.sizes);
  object.optional("invocation", run.given);
  object.optional("blind_pools", run.blind_pools);
  object.required("counted", run.asked.counted);
  object.required("counted_at", run.asked.counted_at);
  object.required("counted_terms", run.asked.counted_terms);
  object.required("budget", run.asked.budget);
  object.required("tolerance", run.asked.tolerances);
  object.required("expect", run.asked.expected);
  object.optional("explanation", run.explained);
  transfer(object, run.figures);
  object.required("ranges", run.figures.ranges);
  object.nested("trends", [&](json_slot& trends) { transfer_trends(trends, run.figures.gauges); });
  if (object.in) return;
  write_usual_gauges(*object.out, run.figures);
  (*object.out)["breakdown"] = as_json(breakdown_of(run.figures));
}

void transfer(json_slot& object, judgement& judged) {
  object.required("verdict", judged.outcome);
  object.required("skipped", judged.skipped);
  object.required("findings", judged.findings);
  object.required("problems", judged.problems);
  object.required("notes", judged.notes);
  if (!object.in || object.in->find("allowances")) object.required("allowances", judged.allowances);
  object.optional("margin", judged.to_fail);
  object.required("baseline", judged.judged_by);
  object.nested("baseline_hash", [&](json_slot& hashes) {
    hashes.required("portable", judged.hashes.portable);
    hashes.required("profile", judged.hashes.profile);
  });
  object.optional("baselines_folder", judged.baselines_folder);
  object.required("profile_needs_update", judged.profile_needs_update);
  object.required("update_flags", judged.update_flags);
}

void transfer(json_slot& object, case_result& result) {
  transfer(object, result.run);
  transfer(object, result.judged);
}

void transfer(json_slot& object, job_summary& job) {
  object.required("name", job.name);
  object.required("ranks", job.ranks);
  object.required("worst_rank", job.worst_rank);
  object.required("highest_rank", job.highest_rank);
  object.required("highest_peak", job.highest_peak);
  object.required("mean_peak", job.mean_peak);
  object.required("imbalance", job.imbalance);
}

std::string results_to_json(std::span<const case_result> results) {
  json root = {{"version", format_version},
               {"verdict", name_of(overall_verdict(results))},
               {"cases", json::array()},
               {"jobs", as_json(summarize_jobs(results))}};
  for (const case_result& result : results) root["cases"].push_back(as_json(result));
  return dump_json(root);
}

std::vector<case_result> parse_results(std::string_view text, const std::string& file) {
  json_node root = json_node::parse(text, file);
  root.set_remedy("Give a whole result file, as --json wrote it");
  root.require_version();
  std::vector<case_result> results;
  for (const json_node& node : root.at("cases").items()) {
    json_slot entry(node, /*brief=*/false);
    case_result& result = results.emplace_back();
    transfer(entry, result);
    if (root.at("version").integer() < format_version)
      upgrade(entry, result.run, result.judged.findings);
    result.run.skipped = result.judged.skipped;
    read_back_from_findings(result.run, result.judged.findings);
  }
  return results;
}

}  // namespace vramledger
