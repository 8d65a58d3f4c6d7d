#include "gate/program_json.hpp"

#include <nlohmann/json.hpp>

namespace vramledger {
namespace {

json line_to_json(const stack_line& frame) {
  return {{"function", frame.function},
          {"file", frame.file},
          {"line", frame.line},
          {"module", frame.module}};
}

stack_line read_line(const json_node& node) {
  return {node.at("function").text(), node.at("file").text(),
          static_cast<int>(node.at("line").integer()), node.at("module").text()};
}

}  // namespace

void write_site(json& object, const call_site& site) {
  if (site.stack.empty()) return;
  json& source = object["source"] = line_to_json(site.own);
  source.update({{"text", site.text},
                 {"may_be_stale", site.may_be_stale},
                 {"via", site.via},
                 {"pool", site.pool}});
  if (!site.caller.function.empty()) source["caller"] = line_to_json(site.caller);
  for (const stack_line& frame : site.stack) source["stack"].push_back(line_to_json(frame));
}

call_site read_site(const json_node& object) {
  const auto source = object.find("source");
  if (!source) return {};
  call_site site{.own = read_line(*source),
                 .text = source->at("text").text(),
                 .may_be_stale = source->at("may_be_stale").boolean(),
                 .via = source->at("via").text(),
                 .pool = source->at("pool").text()};
  if (const auto caller = source->find("caller")) site.caller = read_line(*caller);
  for (const json_node& frame : source->at("stack").items()) site.stack.push_back(read_line(frame));
  return site;
}

void write_step_kernel(json& object, const std::optional<step_kernel>& kernel) {
  if (!kernel) return;
  object["step_kernel"] = {
      {"name", kernel->name}, {"found", kernel->was_found}, {"count_varies", kernel->count_varies}};
  if (kernel->is_the_optimizer) object["step_kernel"]["optimizer"] = true;
  if (kernel->is_replayed) object["step_kernel"]["replayed"] = true;
}

std::optional<step_kernel> read_step_kernel(const json_node& object) {
  const auto kernel = object.find("step_kernel");
  if (!kernel) return std::nullopt;
  return step_kernel{kernel->at("name").text(), kernel->at("found").boolean(),
                     kernel->at("count_varies").boolean(),
                     kernel->find("optimizer") && kernel->at("optimizer").boolean(),
                     kernel->find("replayed") && kernel->at("replayed").boolean()};
}

void write_invocation(json& object, const std::optional<invocation>& given) {
  if (!given) return;
  json& written = object["invocation"] = {{"program", given->program},
                                          {"arguments", given->arguments},
                                          {"suppressions", given->suppressions},
                                          {"inputs", json::array()}};
  for (const invocation::input& each : given->inputs)
    written["inputs"].push_back({{"name", each.name}, {"hash", each.hash}});
  if (!given->step_range.empty()) written["step_range"] = given->step_range;
}

std::optional<invocation> read_invocation(const json_node& object) {
  const auto written = object.find("invocation");
  if (!written) return std::nullopt;
  invocation given{written->at("program").text(), written->at("arguments").texts(),
                   written->at("suppressions").texts()};
  for (const json_node& each : written->at("inputs").items())
    given.inputs.push_back({each.at("name").text(), each.at("hash").text()});
  if (const auto range = written->find("step_range")) given.step_range = range->text();
  return given;
}

void write_blind_pools(json& object, const std::vector<blind_pool>& pools) {
  for (const blind_pool& pool : pools) {
    object["blind_pools"].push_back(
        {{"name", pool.name}, {"share", pool.share}, {"accepted", pool.is_accepted}});
  }
}

std::vector<blind_pool> read_blind_pools(const json_node& object) {
  std::vector<blind_pool> pools;
  const auto written = object.find("blind_pools");
  if (!written) return pools;
  for (const json_node& pool : written->items())
    pools.push_back(
        {pool.at("name").text(), pool.at("share").real(), pool.at("accepted").boolean()});
  return pools;
}

}  // namespace vramledger
