#include "gate/sizing_json.hpp"

#include <nlohmann/json.hpp>

#include "gate/figures_json.hpp"
#include "support/json_optional.hpp"

namespace vramledger {
namespace {

json fit_to_json(const largest_fit& fit) {
  return {{"param", fit.param},
          {"card", fit.card},
          {"room", to_json(fit.room)},
          {"largest", value_or_null(fit.value)}};
}

largest_fit read_fit(const json_node& node) {
  return {node.at("param").text(), node.at("card").text(), node.at("room").real(),
          unless_null(node.at("largest"), &json_node::integer)};
}

json curve_to_json(const peak_curve& curve) {
  json object = fit_to_json(curve.limit);
  json& points = object["points"] = json::array();
  for (const curve_point& each : curve.points)
    points.push_back(
        {{"value", each.value}, {"bytes", to_json(each.bytes)}, {"recorded", each.was_recorded}});
  return object;
}

peak_curve read_curve(const json_node& node) {
  peak_curve curve{read_fit(node)};
  for (const json_node& each : node.at("points").items())
    curve.points.push_back(
        {each.at("value").integer(), each.at("bytes").real(), each.at("recorded").boolean()});
  return curve;
}

}  // namespace

void write_sizing(json& object, const std::optional<sizing>& sizes) {
  if (!sizes) return;
  json& written = object["sizing"] = {{"params", sizes->params}, {"formulas", json::array()}};
  for (const array_formula& each : sizes->formulas) {
    written["formulas"].push_back(
        {{"name", each.name}, {"bytes", each.bytes}, {"source", each.source}});
    if (each.error > 0) written["formulas"].back()["approximate"] = each.error;
  }
  if (!sizes->why_approximate.empty()) written["approximate"] = sizes->why_approximate;
  if (sizes->pool_allowance > 0) written["pool_allowance"] = sizes->pool_allowance;
  if (sizes->fits) written["fits"] = fit_to_json(*sizes->fits);
  for (const peak_curve& curve : sizes->curves) written["curves"].push_back(curve_to_json(curve));
}

std::optional<sizing> read_sizing(const json_node& object) {
  const auto written = object.find("sizing");
  if (!written) return std::nullopt;
  sizing sizes;
  for (const auto& [name, text] : written->at("params").members()) sizes.params[name] = text.text();
  for (const json_node& each : written->at("formulas").items()) {
    const auto error = each.find("approximate");
    sizes.formulas.push_back({each.at("name").text(), each.at("bytes").text(),
                              each.at("source").text(), error ? error->real() : 0});
  }
  if (const auto why = written->find("approximate")) sizes.why_approximate = why->text();
  if (const auto share = written->find("pool_allowance")) sizes.pool_allowance = share->real();
  if (const auto fits = written->find("fits")) sizes.fits = read_fit(*fits);
  if (const auto curves = written->find("curves")) {
    for (const json_node& curve : curves->items()) sizes.curves.push_back(read_curve(curve));
  }
  return sizes;
}

}  // namespace vramledger
