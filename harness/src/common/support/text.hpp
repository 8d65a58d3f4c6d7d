#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/names.hpp"
#include "common/support/error.hpp"

// Formats, escapes and splits text for messages and reports.

namespace vramledger {

// "1.25 MiB", to at most two decimals.
std::string format_bytes(double bytes);
inline std::string format_bytes(std::int64_t bytes) {
  return format_bytes(static_cast<double>(bytes));
}

// "20,328".
std::string with_commas(std::int64_t count);

// "1 block", "40 blocks".
std::string count_of(std::int64_t count, std::string_view noun);

std::string join(std::span<const std::string> parts, std::string_view separator);
// "a, b and 3 more". An item that is repeated counts once.
std::string short_list(std::vector<std::string> items, std::size_t shown = 4);
std::vector<std::string> split(std::string_view text, char separator);

// Each "{name}" becomes the value.
std::string fill_slot(std::string text, const std::string& name, std::int64_t value);

// At most the first `most` items.
template <class T>
std::span<const T> first_of(const std::vector<T>& items, std::size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

// JSON holds only UTF-8, so in any other text the bytes above 127 become \xNN. Compare names in
// this form, or they would differ from those read back from a file.
std::string stored_form_of(std::string_view text);

// The stored form, with control characters as \xNN too, so that a name cannot control a terminal or
// break a line.
std::string printable(std::string_view any_bytes);

// A longer text is cut between two characters, and ends in "...".
std::string shortened(std::string_view text, std::size_t most_bytes);

// Printable, in quotes, and cut short if long.
std::string quote(std::string_view text);

// One word for any POSIX shell, on one line and with no control characters.
std::string shell_word(std::string_view text);

// A remedy for a misspelt word, if a candidate is near it.
std::optional<std::string> suggest_nearest(std::string_view word,
                                           std::span<const std::string_view> candidates);
// The same remedy, or else a list of the candidates.
std::string suggest(std::string_view word, std::span<const std::string_view> candidates);

// Throws value_error for a word that is none of the enum's spellings.
template <class Enum>
Enum parse_choice(const std::string& word) {
  if (const auto value = named<Enum>(word)) return *value;
  throw value_error(quote(word) + " is not known here", suggest(word, names_of(Enum{})));
}

}  // namespace vramledger
