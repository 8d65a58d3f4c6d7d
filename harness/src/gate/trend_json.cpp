#include "gate/trend_json.hpp"

#include <nlohmann/json.hpp>

namespace vramledger {
namespace {

template <class Whole, class Value>
using field = std::pair<const char*, Value Whole::*>;

constexpr auto trend_counts = std::to_array<field<block_trend, double>>({
    {"blocks_made", &block_trend::blocks_made},
    {"most_blocks", &block_trend::most_blocks},
    {"spread", &block_trend::spread},
    {"largest_turn", &block_trend::largest_turn},
    {"kept_blocks", &block_trend::kept_blocks},
    {"lag", &block_trend::lag},
});

constexpr auto trend_flags = std::to_array<field<block_trend, bool>>({
    {"sizes_vary", &block_trend::sizes_vary},
    {"shown_cap", &block_trend::has_shown_cap},
    {"given_back", &block_trend::is_given_back},
    {"cache", &block_trend::is_a_cache},
});

constexpr auto rise_counts = std::to_array<field<lasting_rise, double>>({
    {"bytes", &lasting_rise::bytes},
    {"blocks", &lasting_rise::blocks},
    {"blocks_made", &lasting_rise::blocks_made},
    {"turns", &lasting_rise::turns},
    {"calls", &lasting_rise::calls},
});

}  // namespace

// What is 0 or false is left out. A baseline also leaves out what no later run is compared with.
void write_trend(json& group, const std::optional<block_trend>& trend, detail level) {
  if (!trend) return;
  json& object = group["trend"] = {{"kind", std::string(name_of(trend->kind))}};
  for (const auto& [key, count] : trend_counts) {
    if (*trend.*count != 0) object[key] = to_json(*trend.*count);
  }
  for (const auto& [key, flag] : trend_flags) {
    const bool is_wanted = level == detail::result || flag == &block_trend::sizes_vary;
    if (*trend.*flag && is_wanted) object[key] = true;
  }
  if (trend->kind < (level == detail::result ? trend_kind::held : trend_kind::cache)) return;
  for (const auto& [key, count] : rise_counts) object["rise"][key] = to_json(trend->rise.*count);
}

std::optional<block_trend> read_trend(const json_node& group) {
  const auto object = group.find("trend");
  if (!object) return std::nullopt;
  block_trend trend{.kind = object->at("kind").choice<trend_kind>()};
  for (const auto& [key, count] : trend_counts) {
    if (const auto value = object->find(key)) trend.*count = value->real();
  }
  for (const auto& [key, flag] : trend_flags) {
    if (const auto value = object->find(key)) trend.*flag = value->boolean();
  }
  if (const auto rise = object->find("rise")) {
    for (const auto& [key, count] : rise_counts) trend.rise.*count = rise->at(key).real();
  }
  return trend;
}

}  // namespace vramledger
