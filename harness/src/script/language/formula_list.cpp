#include "script/language/formula_list.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "script/language/script_reader.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

std::string expression_text(const json_node& node) {
  return node.is_text() ? node.text() : std::to_string(read_param(node, {}));
}

bool needs_brackets_as_factor(std::string_view text) {
  int depth = 0;
  return std::ranges::any_of(text, [&](char letter) {
    depth += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
    return depth == 0 && std::string_view("+-/%<>=&|").find(letter) != std::string_view::npos;
  });
}

std::string product_text(std::vector<std::string> factors) {
  for (std::string& factor : factors) {
    if (factors.size() > 1 && needs_brackets_as_factor(factor))
      factor = fmt::format("({})", factor);
  }
  return join(factors, " * ");
}

class formula_lister {
 public:
  explicit formula_lister(const json_node& root) : root_(root) {}

  std::vector<array_formula> list() {
    for (const char* phase : {"setup", "step", "teardown"}) {
      if (const auto body = root_.find(phase)) walk(*body);
    }
    if (const auto defines = root_.find("define")) {
      for (const auto& [name, define] : defines->members()) walk(define.at("do"));
    }
    return std::move(formulas_);
  }

 private:
  void walk(const json_node& body) {
    for (const json_node& node : body.items()) {
      const auto times = node.find("times");
      if (times) repeats_.push_back(expression_text(*times));
      if (const auto inner = node.find("do")) walk(*inner);
      if (times) repeats_.pop_back();
      if (node.find("name") && (node.find("bytes") || node.find("shape"))) add(node);
    }
  }

  void add(const json_node& node) {
    array_formula formula{node.at("name").text()};
    const bool is_made_at_each_repeat = formula.name.find('{') != std::string::npos ||
                                        (node.find("another") && node.at("another").boolean());
    std::vector<std::string> factors =
        is_made_at_each_repeat ? repeats_ : std::vector<std::string>{};
    if (const auto fields = node.find("fields")) factors.push_back(expression_text(*fields));
    if (const auto shape = node.find("shape")) {
      factors.push_back(std::to_string(bytes_of_type(node.at("type"))));
      for (const json_node& each :
           (shape->is_text() ? root_.at("shapes").at(shape->text()) : *shape).items())
        factors.push_back(expression_text(each));
    } else {
      factors.push_back(expression_text(node.at("bytes")));
    }
    formula.bytes = product_text(std::move(factors));
    if (const auto source = node.find("source")) formula.source = source->text();
    if (const auto error = node.find("approximate")) formula.error = read_share(*error);
    formulas_.push_back(std::move(formula));
  }

  const json_node& root_;
  std::vector<std::string> repeats_;
  std::vector<array_formula> formulas_;
};

}  // namespace

std::string describe_missing_formulas(const std::vector<array_formula>& formulas) {
  std::vector<std::string> arrays;
  for (const array_formula& each : formulas) {
    const std::string text = each.source.empty() ? each.name : each.name + " (" + each.source + ")";
    if (each.error > 0 && std::ranges::count(arrays, text) == 0) arrays.push_back(text);
  }
  return arrays.empty() ? "" : "no formula gives the size of " + short_list(arrays);
}

sizing list_formulas(const json_node& root, const case_spec& spec) {
  sizing listed{.formulas = formula_lister(root).list(),
                .pool_allowance = spec.operations->pool_allowance};
  if (const auto params = root.find("params")) {
    for (const auto& [name, value] : params->members())
      listed.params[name] = expression_text(value);
  }
  for (const auto& [name, value] : spec.variant) listed.params[name] = std::to_string(value);
  listed.why_approximate = spec.recorded && spec.recorded->is_outline
                               ? "the case holds the program's highest moments, and not each block"
                               : describe_missing_formulas(listed.formulas);
  return listed;
}

}  // namespace vramledger
