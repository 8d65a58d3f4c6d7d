#include "script/language/operation_budget.hpp"

#include <fmt/core.h>

#include "common/base/limits.hpp"
#include "common/support/error.hpp"

namespace vramledger {

void operation_budget::refuse() const {
  throw value_error(
      fmt::format("the script would run more than the limit of {} operations", limit_),
      "Use fewer steps or repeats");
}

void operation_budget::require_room(const operations& body, std::int64_t times) {
  if (static_cast<double>(times) * least_operations(body, 0) > static_cast<double>(limit_ - spent_))
    refuse();
}

// A lower bound on the operations that the body runs. An operation with an "if", a varying count or
// recursion counts only once, and so does an empty body.
double operation_budget::least_operations(const operations& body, int depth) {
  if (depth > limits::nesting) return 0;
  if (const auto [entry, is_new] = known_.try_emplace(&body, 0); !is_new) return entry->second;
  auto count = static_cast<double>(std::max<std::size_t>(body.size(), 1));
  for (const operation& each : body) {
    if (each.condition) continue;
    if (const auto* range = std::get_if<op::range>(&each.action)) {
      count += least_operations(range->body, depth + 1);
    } else if (const auto* call = std::get_if<op::call>(&each.action)) {
      count += least_operations(script_.defines[call->define], depth + 1);
    } else if (const auto* loop = std::get_if<op::repeat>(&each.action);
               loop != nullptr && loop->times.constant() > 0) {
      count +=
          static_cast<double>(*loop->times.constant()) * least_operations(loop->body, depth + 1);
    }
  }
  return known_[&body] = count;
}

}  // namespace vramledger
