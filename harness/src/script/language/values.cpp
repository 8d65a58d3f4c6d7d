#include "script/language/values.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <cctype>
#include <charconv>

#include "common/base/limits.hpp"
#include "common/known/pools.hpp"

namespace vramledger {

expression read_expression(const json_node& node, const symbol_table& names) {
  if (node.is_boolean())
    node.fail("this is true or false, where a size or a count belongs", "Write a number");
  if (!node.is_text()) return expression(node.integer());
  return placed(node.place(), [&] { return expression::parse(node.text(), names); });
}

expression read_condition(const json_node& node, const symbol_table& names) {
  return node.is_boolean() ? expression(node.boolean() ? 1 : 0) : read_expression(node, names);
}

std::int64_t read_param(const json_node& node, const symbol_table& names) {
  return placed(node.place(), [&] { return read_condition(node, names).evaluate({}); });
}

double read_timeout(const json_node& node, const symbol_table& names) {
  if (!node.is_text()) return placed(node.place(), [&] { return as_timeout(node.real()); });
  // An expression would take "5m" for a size with a misspelt unit.
  const std::string& text = node.text();
  const std::size_t unit = text.find_first_not_of("0123456789. ");
  if (unit > 0 && unit != std::string::npos &&
      std::isalpha(static_cast<unsigned char>(text[unit])) != 0)
    node.fail("a time-out takes no unit", "Give it in seconds, as 300 for five minutes");
  return placed(node.place(),
                [&] { return as_timeout(static_cast<double>(read_constant(node, names))); });
}

std::int64_t read_constant(const json_node& node, const symbol_table& names) {
  return placed(node.place(), [&] { return read_expression(node, names).evaluate({}); });
}

std::int64_t read_size(const json_node& node, const symbol_table& names) {
  return placed(node.place(), [&] { return as_size(read_constant(node, names)); });
}

double read_share(const json_node& node) {
  if (!node.text().ends_with('%')) node.fail("this is not a percentage", "Write it like \"2%\"");
  return placed(node.place(), [&] { return parse_tolerance(node.text(), {}).amount / 100; });
}

void require_param_name(const std::string& name) {
  if (is_identifier(name) && name != "step") return;
  throw value_error(quote(name) + " cannot name a param",
                    "Use letters, digits and _, with no digit first, and not \"step\"");
}

std::int64_t as_size(std::int64_t value) {
  if (value < 0)
    throw value_error(fmt::format("the size is negative ({})", value), "Make it 0 or more");
  if (value > limits::bytes) {
    throw value_error("overflow: the size is past the limit of " + format_bytes(limits::bytes),
                      "Check the params and units");
  }
  return value;
}

std::int64_t as_count(std::int64_t value, std::int64_t most) {
  if (value < 0)
    throw value_error(fmt::format("the count is negative ({})", value), "Make it 0 or more");
  if (value > most)
    throw value_error(fmt::format("{} is past the limit of {}", value, most), "Make it smaller");
  return value;
}

double as_timeout(double seconds) {
  if (seconds > 0) return seconds;
  throw value_error("the time-out is not above 0", "Give it in seconds");
}

std::string as_pool_name(const std::string& name) {
  std::vector<std::string_view> names;
  for (const known_pool& pool : known_pools) {
    if (strcasecmp(std::string(pool.name).c_str(), name.c_str()) == 0)
      return std::string(pool.name);
    names.push_back(pool.name);
  }
  throw value_error(quote(name) + " is no known allocator", suggest(name, names));
}

std::string as_case_name(const std::string& name) {
  if (!name.empty() && name.size() <= limits::name_bytes) return stored_form_of(name);
  throw value_error("the name is empty or too long",
                    fmt::format("Give it 1 to {} bytes", limits::name_bytes));
}

tolerance parse_tolerance(const std::string& text, const symbol_table& names) {
  if (text == "off") return {tolerance::unit::off, 0};
  if (!text.ends_with('%')) {
    return {tolerance::unit::absolute,
            static_cast<double>(as_size(expression::parse(text, names).evaluate({})))};
  }
  double percent = -1;
  const char* digits_end = text.data() + text.find_last_not_of(" %") + 1;
  const bool is_whole = std::from_chars(text.data(), digits_end, percent).ptr == digits_end;
  const bool is_in_range = percent >= 0 && percent <= 1e6;
  if (!is_whole || !is_in_range) {
    throw value_error(quote(text) + " is not a percentage", "Write it like \"2%\"");
  }
  return {tolerance::unit::percent, percent};
}

}  // namespace vramledger
