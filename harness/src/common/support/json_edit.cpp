#include "common/support/json_edit.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/support/json.hpp"
#include "common/support/json_tokens.hpp"

namespace vramledger {

std::string canonical_json(const std::string& value) {
  return json::parse(without_trailing_commas(value), nullptr, /*allow_exceptions=*/true,
                     /*ignore_comments=*/true)
      .dump();
}

json_object_text::member json_object_text::member_at(std::size_t start) const {
  member found{.key = json::parse(text_.substr(start, end_of_json_token(text_, start) - start)),
               .start = start};
  const std::size_t colon = next_json_token(text_, end_of_json_token(text_, start));
  std::size_t at = found.value_start = next_json_token(text_, colon + 1);
  for (int depth = 0; depth > 0 || (text_[at] != ',' && text_[at] != '}');
       at = next_json_token(text_, found.value_end)) {
    if (text_[at] == '{' || text_[at] == '[') ++depth;
    if (text_[at] == '}' || text_[at] == ']') --depth;
    found.value_end = end_of_json_token(text_, at);
    found.has_comment |=
        depth > 0 && text_[text_.find_first_not_of(json_blanks, found.value_end)] == '/';
  }
  found.separator = at;
  return found;
}

std::vector<json_object_text::member> json_object_text::members() const {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::vector<member> all;
  std::size_t separator =
      next_json_token(text_, text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  while (text_[separator] != '}' && text_[next_json_token(text_, separator + 1)] != '}')
    separator = all.emplace_back(member_at(next_json_token(text_, separator + 1))).separator;
  return all;
}

std::optional<json_object_text::member> json_object_text::find(const std::string& key) const {
  const std::vector<member> all = members();
  const auto found = std::ranges::find(all, key, &member::key);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

std::optional<std::string> json_object_text::value_of(const std::string& key) const {
  const std::optional<member> found = find(key);
  if (!found) return std::nullopt;
  return text_.substr(found->value_start, found->value_end - found->value_start);
}

bool json_object_text::has_comment_in(const std::string& key) const {
  return find(key).value_or(member{}).has_comment;
}

void json_object_text::set(const std::string& key, const std::string& value) {
  if (const std::optional<member> found = find(key)) {
    if (canonical_json(*value_of(key)) != canonical_json(value))
      text_.replace(found->value_start, found->value_end - found->value_start, value);
    return;
  }
  const std::string added = json(key).dump() + ": " + value;
  const std::vector<member> all = members();
  if (all.empty()) {
    text_.insert(next_json_token(text_, 0) + 1, added);
    return;
  }
  const member& last = all.back();
  const std::size_t indent = text_.find_last_not_of(json_blanks, last.start - 1) + 1;
  const std::size_t line_end = text_.rfind('\n', last.start);
  const bool has_own_line = line_end != std::string::npos && line_end >= indent;
  text_.insert(last.value_end,
               "," + (has_own_line ? text_.substr(line_end, last.start - line_end) : " ") + added);
}

void json_object_text::erase(const std::string& key) {
  const std::vector<member> all = members();
  const auto found = std::ranges::find(all, key, &member::key);
  if (found == all.end()) return;
  const bool has_comma = text_[found->separator] == ',';
  if (has_comma) text_.erase(found->separator, 1);
  // The line break after a comment must stay, unless another follows.
  const bool ends_its_line = text_[found->value_end] == '\n';
  const std::size_t start =
      ends_its_line ? text_.find_last_not_of(json_blanks, found->start - 1) + 1 : found->start;
  text_.erase(start, found->value_end - start);
  if (!has_comma && found != all.begin()) text_.erase(found[-1].separator, 1);
}

}  // namespace vramledger
