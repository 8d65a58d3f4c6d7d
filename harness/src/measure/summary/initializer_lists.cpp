#include "measure/summary/initializer_lists.hpp"

#include <algorithm>
#include <map>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

constexpr std::size_t longest_list_in_lines = 512;
constexpr const char* spaces = " \t\r\n";

// Replaces comments with spaces, so that line numbers do not change.
std::string without_comments(std::string text) {
  for (std::size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    const bool is_block = text[at + 1] == '*';
    if (!is_block && text[at + 1] != '/') continue;
    const std::size_t close = text.find(is_block ? "*/" : "\n", at + 2);
    const std::size_t end = close == std::string::npos ? text.size() : close + (is_block ? 2 : 0);
    for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
    --at;
  }
  return text;
}

// Just past the bracket that closes the one at `open`.
std::size_t end_of_brackets(const std::string& text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '{') ++depth;
    if ((text[at] == ')' || text[at] == '}') && --depth == 0) return at + 1;
  }
  return std::string::npos;
}

std::string without(std::string text, std::string_view letters) {
  std::erase_if(text, [&](char letter) { return letters.find(letter) != std::string_view::npos; });
  return text;
}

// True of `n_(n)` and `step(0)`.
bool only_keeps_a_value(const std::string& member, const std::string& arguments) {
  const std::string name = without(member.substr(member.starts_with("m_") ? 2 : 0), "_ \t");
  return without(arguments, "0.").empty() || arguments == "nullptr" ||
         without(arguments, "_") == name;
}

// Tries every choice of which initializers allocate, and keeps what all valid choices agree on.
class matcher {
 public:
  matcher(const std::vector<initializer>& list, const std::vector<std::int64_t>& sizes)
      : list_(list), sizes_(sizes), agreed_(sizes.size()) {
    try_from(0);
    if (tries_ > most_tries) agreed_.assign(sizes.size(), std::nullopt);
  }

  [[nodiscard]] const std::vector<std::optional<std::size_t>>& agreed() const { return agreed_; }

 private:
  static constexpr int most_tries = 100'000;

  void try_from(std::size_t next) {
    if (++tries_ > most_tries) return;
    if (next == list_.size()) return note_match();
    const bool is_block_left = chosen_.size() < sizes_.size();
    const auto [kind, is_new] = size_by_arguments_.try_emplace(list_[next].arguments, 0);
    if (kind->second == 0) try_from(next + 1);
    if (is_block_left && (is_new || kind->second == sizes_[chosen_.size()])) {
      kind->second = sizes_[chosen_.size()];
      chosen_.push_back(next);
      try_from(next + 1);
      chosen_.pop_back();
    }
    if (is_new) size_by_arguments_.erase(kind);
  }

  void note_match() {
    if (chosen_.size() != sizes_.size()) return;
    for (std::size_t block = 0; block < chosen_.size(); ++block) {
      if (matches_ == 0) agreed_[block] = chosen_[block];
      if (agreed_[block] != chosen_[block]) agreed_[block].reset();
    }
    ++matches_;
  }

  const std::vector<initializer>& list_;
  const std::vector<std::int64_t>& sizes_;
  std::map<std::string_view, std::int64_t> size_by_arguments_;  // 0 if they allocate nothing
  std::vector<std::size_t> chosen_;
  std::vector<std::optional<std::size_t>> agreed_;
  int tries_ = 0;
  int matches_ = 0;
};

}  // namespace

std::vector<initializer> initializers_at(std::span<const std::string> lines, int first_line) {
  const std::string text =
      without_comments(join(lines.first(std::min(lines.size(), longest_list_in_lines)), "\n"));
  const std::size_t parameters = text.find('(');
  if (parameters > text.find('\n')) return {};
  std::size_t at = text.find_first_of(":;{,()", end_of_brackets(text, parameters));
  if (at == std::string::npos || text[at] != ':') return {};

  std::vector<initializer> list;
  while (at != std::string::npos && text[at] != '{') {
    const std::size_t start = text.find_first_not_of(spaces, at + 1);
    const std::size_t open = text.find_first_of("({", start);
    const std::size_t end = end_of_brackets(text, open);
    at = text.find_first_not_of(spaces, end);
    if (at == std::string::npos || (text[at] != ',' && text[at] != '{')) return {};
    std::string arguments = without(text.substr(open + 1, end - open - 2), spaces);
    if (only_keeps_a_value(text.substr(start, open - start), arguments)) continue;
    const auto lines_before = std::ranges::count(std::string_view(text).substr(0, start), '\n');
    list.push_back({.line = first_line + static_cast<int>(lines_before),
                    .text = text.substr(start, end - start),
                    .arguments = std::move(arguments)});
  }
  return list;
}

std::vector<std::optional<std::size_t>> match_initializers(const std::vector<initializer>& list,
                                                           const std::vector<std::int64_t>& sizes) {
  return matcher(list, sizes).agreed();
}

}  // namespace vramledger
