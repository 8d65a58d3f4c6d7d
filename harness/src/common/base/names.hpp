#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace vramledger {

// Converts between enumerators and their names. An enum takes part by declaring an overload of
// `names_of` that lists the names in order.
template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(Enum{})[static_cast<std::size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> named(std::string_view name) {
  const auto names = names_of(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

template <class... Names>
constexpr std::array<std::string_view, sizeof...(Names)> spellings(Names... names) {
  return {names...};
}

}  // namespace vramledger
