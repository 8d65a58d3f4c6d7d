#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "common/support/json.hpp"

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

}  // namespace vramledger
