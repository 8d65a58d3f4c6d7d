#include "common/data/invocation.hpp"

#include "common/base/glob.hpp"

namespace vramledger {

std::string with_paths_replaced(std::string_view word,
                                const std::function<std::string(std::string_view)>& replace) {
  std::string replaced;
  while (!word.empty()) {
    const std::string_view part =
        word.substr(0, std::max<std::size_t>(word.find_first_of(" \t\n=,:;'\"<>"), 1));
    replaced += part.find('/') == std::string_view::npos ? std::string(part) : replace(part);
    word.remove_prefix(part.size());
  }
  return replaced;
}

std::string with_paths_cut(std::string_view word) {
  return with_paths_replaced(word, [](std::string_view path) {
    path = path.substr(0, path.find_last_not_of('/') + 1);
    return std::string(path.substr(path.rfind('/') + 1));
  });
}

std::vector<bool> words_matching(const std::vector<std::string>& words, const std::string& glob) {
  std::vector<bool> matches(words.size());
  const bool is_of_two_words = glob.find(' ') != std::string::npos;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (glob_matches(glob, words[at])) {
      matches[at] = true;
    } else if (is_of_two_words && at + 1 < words.size() &&
               glob_matches(glob, words[at] + " " + words[at + 1])) {
      matches[at] = matches[at + 1] = true;
    }
  }
  return matches;
}

invocation without_ignored(invocation given, const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    for (std::vector<std::string>* words : {&given.arguments, &given.variables}) {
      const std::vector<bool> matches = words_matching(*words, glob);
      for (std::size_t at = words->size(); at-- > 0;) {
        if (matches[at]) words->erase(words->begin() + static_cast<std::ptrdiff_t>(at));
      }
    }
  }
  return given;
}

}  // namespace vramledger
