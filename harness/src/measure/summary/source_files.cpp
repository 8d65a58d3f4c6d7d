#include "measure/summary/source_files.hpp"

#include <filesystem>

#include "common/base/limits.hpp"
#include "common/support/files.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

constexpr std::size_t longest_source_text = 160;

std::vector<std::string> lines_of(const std::string& file) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::error_code missing;
  if (!std::filesystem::is_regular_file(file, missing)) return {};  // a pipe would hang us
  try {
    const std::string text = read_file(file, limits::source_file_bytes);
    return split(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0), '\n');
  } catch (const input_error&) {
    return {};
  }
}

// The text is part of an owner's identity, and indenting or aligning it must not change that.
std::string with_single_spaces(std::string_view line) {
  std::string text;
  for (const char letter : line) {
    const bool is_space = letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
    if (!is_space) text += letter;
    if (is_space && !text.empty() && text.back() != ' ') text += ' ';
  }
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

}  // namespace

std::span<const std::string> source_files::lines_from(const std::string& file, int line) {
  const auto [entry, is_new] = lines_.try_emplace(file);
  if (is_new) entry->second = lines_of(file);
  if (line < 1 || line > std::ssize(entry->second)) return {};
  return std::span(entry->second).subspan(line - 1);
}

std::string as_shown(std::string_view source) {
  return stored_form_of(shortened(with_single_spaces(source), longest_source_text));
}

bool is_newer_than(const std::string& file, const std::string& other) {
  std::error_code missing;
  std::error_code other_missing;
  const bool is_newer = std::filesystem::last_write_time(file, missing) >
                        std::filesystem::last_write_time(other, other_missing);
  return is_newer && !missing && !other_missing;
}

}  // namespace vramledger
