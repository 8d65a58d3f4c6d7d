#pragma once

#include "common/support/json.hpp"
#include "script/language/script.hpp"

namespace vramledger {

// Reads a case's shapes, defines and phases. `globals` holds its params.
script read_script(const json_node& root, const symbol_table& globals);

// The keys that each operation takes, besides "op" and "if".
const std::map<std::string_view, std::vector<std::string_view>>& operation_keys();
std::int64_t bytes_of_type(const json_node& type);

}  // namespace vramledger
