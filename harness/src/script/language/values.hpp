#pragma once

#include "common/data/rules.hpp"
#include "common/expression/expression.hpp"
#include "common/support/json.hpp"

// Reads the values that case files and flags share.

namespace vramledger {

// Calls `read`, and turns its value_error into an input_error at `place`.
template <class Read>
auto placed(const std::string& place, Read read) {
  try {
    return read();
  } catch (const value_error& error) {
    throw error.at(place);
  }
}

expression read_expression(const json_node& node, const symbol_table& names);
// These two also take true and false, as 1 and 0.
expression read_condition(const json_node& node, const symbol_table& names);
std::int64_t read_param(const json_node& node, const symbol_table& names);
double read_timeout(const json_node& node, const symbol_table& names);
std::int64_t read_constant(const json_node& node, const symbol_table& names);
std::int64_t read_size(const json_node& node, const symbol_table& names);
// "15%" gives 0.15.
double read_share(const json_node& node);

// These throw value_error.
void require_param_name(const std::string& name);
std::int64_t as_size(std::int64_t value);
std::int64_t as_count(std::int64_t value, std::int64_t most);
double as_timeout(double seconds);
// Checks the name's length, and returns its stored form.
std::string as_case_name(const std::string& name);
// The name as `known_pools` spells it: "pytorch" gives "PyTorch".
std::string as_pool_name(const std::string& name);
// "2%", a size, or "off".
tolerance parse_tolerance(const std::string& text, const symbol_table& names);

}  // namespace vramledger
