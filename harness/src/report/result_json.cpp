#include "report/result_json.hpp"

#include "gate/cause_json.hpp"
#include "gate/figures_json.hpp"
#include "gate/program_json.hpp"
#include "gate/ranks.hpp"
#include "gate/sizing_json.hpp"
#include "support/json_optional.hpp"

namespace vramledger {
namespace {

json finding_to_json(const finding& each) {
  json suspects = json::array();
  for (const suspect& named : each.suspects) {
    suspects.push_back({{"range", named.range},
                        {"name", named.name},
                        {"place", named.place},
                        {"detail", named.detail}});
    write_site(suspects.back(), named.site);
  }
  json object = {{"check", name_of(each.raised)},
                 {"gauge", value_or_null(each.measure)},
                 {"range", each.range},
                 {"value", to_json(each.value)},
                 {"limit", to_json(each.limit)},
                 {"message", each.message},
                 {"hint", each.hint},
                 {"suspects", std::move(suspects)}};
  write_cause(object, each.cause);
  return object;
}

finding read_finding(const json_node& node) {
  finding each{node.at("check").choice<check>(),
               unless_null(node.at("gauge"), &json_node::choice<gauge>),
               node.at("range").text(),
               node.at("value").real(),
               node.at("limit").real(),
               node.at("message").text(),
               read_cause(node),
               node.at("hint").text(),
               {}};
  for (const json_node& named : node.at("suspects").items()) {
    each.suspects.push_back({named.at("range").text(), named.at("name").text(),
                             named.at("place").text(), named.at("detail").text(),
                             read_site(named)});
  }
  return each;
}

void write_rules(json& object, const rules& asked) {
  object["counted"] = to_json(asked.counted);
  object["counted_at"] = name_of(asked.counted_at);
  object["budget"] = to_json(asked.budget);
  json& terms = object["counted_terms"] = json::object();
  for (const auto& [name, bytes] : asked.counted_terms) terms[name] = to_json(bytes);
  json& tolerances = object["tolerance"] = json::object();
  for (const auto& [measure, allowed] : asked.tolerances) {
    tolerances[std::string(name_of(measure))] = {{"unit", name_of(allowed.kind)},
                                                 {"amount", to_json(allowed.amount)}};
  }
  object["expect"] = nullptr;
  if (const auto& expected = asked.expected) {
    object["expect"] = {{"check", name_of(expected->raised)},
                        {"gauge", value_or_null(expected->measure)},
                        {"range", value_or_null(expected->range)},
                        {"against", value_or_null(expected->against)}};
  }
}

rules read_stored_rules(const json_node& node) {
  rules asked{.counted = read_figure(node.at("counted")),
              .counted_at = node.at("counted_at").choice<counted_moment>(),
              .budget = read_figure(node.at("budget"))};
  for (const auto& [name, bytes] : node.at("counted_terms").members())
    asked.counted_terms[name] = bytes.real();
  for (const auto& [name, allowed] : node.at("tolerance").members()) {
    asked.tolerances[allowed.as_choice<gauge>(name)] = {
        allowed.at("unit").choice<tolerance::unit>(), allowed.at("amount").real()};
  }
  asked.expected = unless_null(node.at("expect"), [](const json_node& expected) {
    return expectation{expected.at("check").choice<check>(),
                       unless_null(expected.at("gauge"), &json_node::choice<gauge>),
                       unless_null(expected.at("range"), &json_node::text),
                       unless_null(expected.at("against"), &json_node::text)};
  });
  return asked;
}

void write_run(json& object, const measured_run& run) {
  const device_identity& device = run.device;
  object.update({{"name", run.name},
                 {"case", run.case_name},
                 {"file", run.file},
                 {"description", run.description},
                 {"program", run.is_program},
                 {"rank", value_or_null(run.rank)},
                 {"ranks", run.processes.ranks},
                 {"processes", run.processes.names},
                 {"device",
                  {{"profile", device.profile},
                   {"name", device.name},
                   {"uuid", device.uuid},
                   {"predicted", device.predicted},
                   {"capacity", to_json(device.capacity)}}},
                 {"environment", to_json(device.environment)},
                 {"spread", spread_to_json(run.spread)},
                 {"faults", run.faults},
                 {"cut_short", run.cut_short},
                 {"breakdown", json::array()}});
  if (run.runs_python) object["python"] = true;
  if (run.is_recorded) object["recorded"] = true;
  if (run.least_ranks > 0) object["least_ranks"] = run.least_ranks;
  if (!run.job.empty()) object["job"] = run.job;
  write_range_spread(object, run.range_spread);
  write_sizing(object, run.sizes);
  write_invocation(object, run.given);
  write_blind_pools(object, run.blind_pools);
  write_rules(object, run.asked);
  write_measurement(object, run.figures, detail::result);
  for (const breakdown_part& part : breakdown_of(run.figures)) {
    object["breakdown"].push_back({{"name", part.name},
                                   {"range", value_or_null(part.range)},
                                   {"bytes", to_json(part.bytes)}});
  }
}

measured_run read_run(const json_node& node) {
  const json_node device = node.at("device");
  return {.name = node.at("name").text(),
          .case_name = node.at("case").text(),
          .file = node.at("file").text(),
          .description = node.at("description").text(),
          .is_program = node.at("program").boolean(),
          .is_recorded = node.find("recorded") && node.at("recorded").boolean(),
          .runs_python = node.find("python") && node.at("python").boolean(),
          .given = read_invocation(node),
          .rank = unless_null(node.at("rank"), &json_node::integer),
          .processes = {node.at("ranks").integer(), node.at("processes").texts()},
          .least_ranks = node.find("least_ranks") ? node.at("least_ranks").integer() : 0,
          .job = node.find("job") ? node.at("job").text() : "",
          .device = {device.at("profile").text(), device.at("name").text(),
                     device.at("uuid").text(), device.at("predicted").boolean(),
                     read_figure(device.at("capacity")), read_software(node.at("environment"))},
          .asked = read_stored_rules(node),
          .figures = read_measurement(node, detail::result),
          .spread = read_spread(node.at("spread")),
          .range_spread = read_range_spread(node),
          .blind_pools = read_blind_pools(node),
          .sizes = read_sizing(node),
          .faults = node.at("faults").texts(),
          .cut_short = node.at("cut_short").boolean()};
}

void write_judgement(json& object, const judgement& judged) {
  object.update({{"verdict", name_of(judged.outcome)},
                 {"skipped", value_or_null(judged.skipped)},
                 {"findings", json::array()},
                 {"problems", judged.problems},
                 {"notes", judged.notes},
                 {"baseline_hash",
                  {{"portable", judged.hashes.portable}, {"profile", judged.hashes.profile}}},
                 {"profile_needs_update", judged.profile_needs_update},
                 {"update_flags", value_or_null(judged.update_flags)}});
  object["baseline"] = judged.judged_by ? to_json(*judged.judged_by) : json();
  if (!judged.baselines_folder.empty()) object["baselines_folder"] = judged.baselines_folder;
  for (const finding& each : judged.findings) object["findings"].push_back(finding_to_json(each));
}

judgement read_judgement(const json_node& node) {
  const json_node hashes = node.at("baseline_hash");
  judgement judged{.outcome = node.at("verdict").choice<verdict>(),
                   .skipped = unless_null(node.at("skipped"), &json_node::choice<skip_reason>),
                   .problems = node.at("problems").texts(),
                   .notes = node.at("notes").texts(),
                   .judged_by = unless_null(node.at("baseline"), read_baseline),
                   .hashes = {hashes.at("portable").text(), hashes.at("profile").text()},
                   .profile_needs_update = node.at("profile_needs_update").boolean(),
                   .update_flags = unless_null(node.at("update_flags"), &json_node::texts)};
  if (const auto folder = node.find("baselines_folder")) judged.baselines_folder = folder->text();
  for (const json_node& each : node.at("findings").items())
    judged.findings.push_back(read_finding(each));
  return judged;
}

json entry_to_json(const case_result& result) {
  json object = json::object();
  write_run(object, result.run);
  write_judgement(object, result.judged);
  return object;
}

// The file holds a run's skip and its broken assertions once, in the judgement's keys.
case_result read_entry(const json_node& node) {
  case_result result{read_run(node), read_judgement(node)};
  result.run.skipped = result.judged.skipped;
  result.run.broken_assertions = broken_assertions_in(result.judged.findings);
  result.run.stale = staleness_in(result.judged.findings);
  return result;
}

}  // namespace

std::string results_to_json(std::span<const case_result> results) {
  json root = {{"version", format_version},
               {"verdict", name_of(overall_verdict(results))},
               {"cases", json::array()},
               {"jobs", json::array()}};
  for (const case_result& result : results) root["cases"].push_back(entry_to_json(result));
  for (const job_summary& job : summarize_jobs(results)) {
    root["jobs"].push_back({{"name", job.name},
                            {"ranks", job.ranks},
                            {"worst_rank", job.worst_rank},
                            {"highest_rank", job.highest_rank},
                            {"highest_peak", to_json(job.highest_peak)},
                            {"mean_peak", to_json(job.mean_peak)},
                            {"imbalance", job.imbalance}});
  }
  return dump_json(root);
}

std::vector<case_result> parse_results(std::string_view text, const std::string& file) {
  json_node root = json_node::parse(text, file);
  root.set_remedy("Give a whole result file, as --json wrote it");
  root.require_version();
  std::vector<case_result> results;
  for (const json_node& entry : root.at("cases").items()) results.push_back(read_entry(entry));
  return results;
}

}  // namespace vramledger
