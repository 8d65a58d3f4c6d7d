#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/base/glob.hpp"
#include "common/data/program.hpp"
#include "common/known/function_names.hpp"

// What the user's globs for the step and for suppressions match.

namespace vramledger {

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
      if (each.kind == kind || each.kind == suppression::target::any) listed_.push_back(each);
    }
  }

  [[nodiscard]] bool empty() const { return listed_.empty(); }
  [[nodiscard]] bool matches(const std::string& name) const {
    return std::ranges::any_of(listed_,
                               [&](const suppression& each) { return each.matches(kind_, name); });
  }

 private:
  suppression::target kind_;
  std::vector<suppression> listed_;
};

}  // namespace vramledger
