#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "support/json.hpp"

// What is unknown is null in JSON.

namespace vramledger {

template <class T>
json value_or_null(const std::optional<T>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_enum_v<T>) {
    return name_of(*value);
  } else {
    return *value;
  }
}

template <class Read>
auto unless_null(const json_node& node, Read read) {
  using value = std::decay_t<std::invoke_result_t<Read, const json_node&>>;
  return node.is_null() ? std::optional<value>() : std::optional<value>(std::invoke(read, node));
}

}  // namespace vramledger
