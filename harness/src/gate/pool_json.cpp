#include "gate/pool_json.hpp"

#include <nlohmann/json.hpp>

#include "gate/program_json.hpp"

namespace vramledger {
namespace {

json split_to_json(const pool_split& split) {
  return {{"live", to_json(split.live)}, {"idle", to_json(split.idle)}};
}

pool_split read_split(const json_node& node) {
  return {node.at("live").real(), node.at("idle").real()};
}

}  // namespace

void write_pools(json& object, const measurement& figures, detail level) {
  for (const pool_figures& pool : figures.pools) {
    json& written = object["pools"].emplace_back(split_to_json(pool.at_peak));
    written.update({{"name", pool.name},
                    {"framework", pool.is_a_frameworks},
                    {"most_held", to_json(pool.most_held)}});
    if (pool.at_refusal && level == detail::result)
      written["at_out_of_memory"] = split_to_json(*pool.at_refusal);
  }
  for (const auto& [name, bytes, is_padded] : figures.paddings)
    object["paddings"].push_back(
        {{"name", name}, {"bytes", to_json(bytes)}, {"padded", is_padded}});
  if (figures.refused && level == detail::result) {
    object["out_of_memory"] = {{"bytes", to_json(figures.refused->bytes)}};
    write_site(object["out_of_memory"], figures.refused->site);
  }
}

void read_pools(const json_node& object, measurement& figures) {
  if (const auto pools = object.find("pools")) {
    for (const json_node& node : pools->items()) {
      figures.pools.push_back({node.at("name").text(), node.at("framework").boolean(),
                               read_split(node), node.at("most_held").real()});
      if (const auto split = node.find("at_out_of_memory"))
        figures.pools.back().at_refusal = read_split(*split);
    }
  }
  if (const auto paddings = object.find("paddings")) {
    for (const json_node& node : paddings->items()) {
      figures.paddings.push_back(
          {node.at("name").text(), node.at("bytes").real(), node.at("padded").boolean()});
    }
  }
  if (const auto refused = object.find("out_of_memory"))
    figures.refused = {refused->at("bytes").real(), read_site(*refused)};
}

}  // namespace vramledger
