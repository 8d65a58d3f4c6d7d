#include "predict/recording/script_draft.hpp"

#include "predict/recording/array_names.hpp"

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
  bool is_found = false;
  each_op_in(ops, [&](const draft_op& op) {
    is_found = is_found || mentions(op.amount.text, variable) || mentions(op.condition, variable);
  });
  return is_found;
}

}  // namespace vramledger
