#include "recording/draft.hpp"

#include <regex>

#include "recording/array_names.hpp"

namespace vramledger {

draft_op allocation_at(const array_site& site, size_formula bytes) {
  const trace_site& origin = site.origin;
  return {.name = site.name,
          .amount = std::move(bytes),
          .kind = origin.kind,
          .source = source_of(origin.where),
          .range = origin.range,
          .function = plain_function_of(origin.where)};
}

bool mentions(const draft_ops& ops, const std::string& variable) {
  const std::regex word("\\b" + variable + "\\b");
  bool is_found = false;
  each_op_in(ops, [&](const draft_op& op) {
    is_found = is_found || std::regex_search(op.amount.text, word) ||
               std::regex_search(op.condition, word);
  });
  return is_found;
}

}  // namespace vramledger
