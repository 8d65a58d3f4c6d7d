#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/base/glob.hpp"
#include "common/data/program.hpp"
#include "common/known/function_names.hpp"

// What the user's globs for the step and for suppressions match.

namespace vramledger {

// A range matches by the end of its path.
inline bool matches_range(const std::string& pattern, const std::string& path) {
  return !pattern.empty() && (glob_matches(pattern, path) || glob_matches("*/" + pattern, path));
}

// A kernel matches by its symbol or by any readable name, with or without its namespaces.
inline bool matches_kernel(const std::string& pattern, std::string_view symbol) {
  const std::array names{std::string(symbol), demangled(symbol), readable_function_name(symbol),
                         readable_kernel_name(symbol)};
  return std::ranges::any_of(names, [&](const std::string& name) {
    return glob_matches(pattern, name) || glob_matches("*::" + pattern, name);
  });
}

// The suppressions of one kind.
class suppression_list {
 public:
  suppression_list(const std::vector<suppression>& all, suppression::target kind) : kind_(kind) {
    for (const suppression& each : all) {
      if (each.kind == kind || each.kind == suppression::target::any)
        patterns_.push_back(each.pattern);
    }
  }

  [[nodiscard]] bool empty() const { return patterns_.empty(); }

  // A library matches with or without its ".so".
  [[nodiscard]] bool matches(const std::string& text) const {
    return std::ranges::any_of(patterns_, [&](const std::string& pattern) {
      if (kind_ == suppression::target::range) return matches_range(pattern, text);
      return glob_matches(pattern, text) ||
             (kind_ == suppression::target::library && glob_matches(pattern + ".so*", text));
    });
  }

 private:
  suppression::target kind_;
  std::vector<std::string> patterns_;
};

}  // namespace vramledger
