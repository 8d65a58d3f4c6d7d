#include "common/support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

namespace vramledger {
namespace {

constexpr std::size_t letters_compared = 64;

bool is_same_letter(unsigned char one, unsigned char other) {
  return std::tolower(one) == std::tolower(other);
}

// Ignores upper and lower case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column <= to.size(); ++column) {
      const std::size_t replaced = diagonal + (is_same_letter(letter, to[column - 1]) ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, diagonal + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

bool is_control(char letter) {
  return static_cast<unsigned char>(letter) < 0x20 || letter == 0x7f;
}

// U+0080 to U+009F, which terminals also obey.
bool starts_with_c1_control(std::string_view text) {
  return text.size() > 1 && text[0] == '\xc2' && static_cast<unsigned char>(text[1]) < 0xa0;
}

bool is_ascii(char letter) {
  return static_cast<unsigned char>(letter) < 0x80;
}

// Asks the JSON library, since it is what must accept the text.
bool is_utf8(std::string_view text) {
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

std::string hex_escape(char letter) {
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
}

}  // namespace

std::string format_bytes(double bytes) {
  if (bytes == 0) return "0";
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:g} {}", std::abs(bytes) < 1 ? bytes : std::round(bytes * 100) / 100,
                     units[unit]);
}

std::string with_commas(std::int64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string short_list(std::vector<std::string> items, std::size_t shown) {
  std::set<std::string> seen;
  std::erase_if(items, [&](const std::string& item) { return !seen.insert(item).second; });
  return join(first_of(items, shown), ", ") +
         (items.size() > shown ? fmt::format(" and {} more", items.size() - shown) : "");
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string fill_slot(std::string text, const std::string& name, std::int64_t value) {
  const std::string slot = "{" + name + "}";
  for (auto at = text.find(slot); at != std::string::npos; at = text.find(slot, at))
    text.replace(at, slot.size(), std::to_string(value));
  return text;
}

std::string stored_form_of(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii) || is_utf8(text)) return std::string(text);
  std::string escaped;
  for (const char letter : text)
    escaped += is_ascii(letter) ? std::string(1, letter) : hex_escape(letter);
  return escaped;
}

std::string printable(std::string_view any_bytes) {
  const std::string stored = stored_form_of(any_bytes);
  const std::string_view text = stored;
  std::string shown;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (starts_with_c1_control(text.substr(index))) {
      shown += hex_escape(text[index++]);
      shown += hex_escape(text[index]);
    } else if (is_control(text[index])) {
      shown += hex_escape(text[index]);
    } else {
      shown += text[index];
    }
  }
  return shown;
}

std::string shortened(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  const auto continues_a_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (most_bytes > 0 && continues_a_character(text[most_bytes])) --most_bytes;
  return std::string(text.substr(0, most_bytes)) + "...";
}

std::string quote(std::string_view text) {
  return fmt::format("\"{}\"", printable(shortened(text, 120)));
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-./=:,+@%").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string escaped;
  if (printable(text) == text) {
    for (const char letter : text) escaped += letter == '\'' ? "'\\''" : std::string(1, letter);
    return "'" + escaped + "'";
  }
  // dash has no $'...', so printf makes the bytes. $(...) drops trailing newlines, so each is added
  // as the last character of IFS.
  const std::string_view body = text.substr(0, text.find_last_not_of('\n') + 1);
  for (const char letter : body) {
    const bool is_special_to_printf = letter == '%' || (letter == '-' && escaped.empty());
    escaped += is_plain(letter) && !is_special_to_printf
                   ? std::string(1, letter)
                   : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  std::string word = "\"$(printf '" + escaped + "')";
  for (std::size_t newline = body.size(); newline < text.size(); ++newline) word += "${IFS#??}";
  return word + "\"";
}

std::optional<std::string> suggest_nearest(std::string_view word,
                                           std::span<const std::string_view> candidates) {
  std::string_view nearest;
  std::size_t best = std::max<std::size_t>(2, std::min(word.size(), letters_compared) / 3) + 1;
  for (const std::string_view candidate : candidates) {
    const auto distance =
        edit_distance(word.substr(0, letters_compared), candidate.substr(0, letters_compared));
    // A word with no letter kept is not near, however short: "G" is no misspelt "B".
    if (distance < best && distance < std::max(word.size(), candidate.size())) {
      best = distance;
      nearest = candidate;
    }
  }
  if (nearest.empty()) return std::nullopt;
  return fmt::format("Change it to {} if that is what you meant", quote(nearest));
}

std::string suggest(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr std::size_t listed = 24;
  if (const auto nearest = suggest_nearest(word, candidates)) return *nearest;
  std::vector<std::string> choices;
  for (const std::string_view candidate : candidates) {
    if (choices.size() < listed)
      choices.push_back(printable(candidate.substr(0, letters_compared)));
  }
  return choices.empty() ? "Define it first" : "Use one of: " + join(choices, ", ");
}

}  // namespace vramledger
