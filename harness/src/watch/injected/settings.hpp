#pragma once

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/glob.hpp"
#include "base/posix.hpp"
#include "data/program.hpp"
#include "watch/record.hpp"

namespace vramledger {

// What the launcher asked for.
struct watch_settings {
  watch_settings() {
    const std::string_view steps = environment(watch_variable::warmup);
    if (!steps.empty()) std::from_chars(steps.begin(), steps.end(), warmup.emplace());
    std::istringstream lines{std::string(environment(watch_variable::suppress))};
    for (std::string line; std::getline(lines, line);)
      suppressions.push_back(suppression::parse(line));
  }

  [[nodiscard]] bool has(suppression::target kind) const {
    return std::ranges::any_of(suppressions,
                               [&](const suppression& each) { return applies(each, kind); });
  }

  // A range matches by the end of its path, and a library with or without its ".so".
  [[nodiscard, gnu::noinline]] bool suppresses(suppression::target kind,
                                               const std::string& text) const {
    return std::ranges::any_of(suppressions, [&](const suppression& each) {
      if (!applies(each, kind)) return false;
      if (kind == suppression::target::range) return names_range(each.pattern, text);
      return glob_matches(each.pattern, text) ||
             (kind == suppression::target::library && glob_matches(each.pattern + ".so*", text));
    });
  }

  [[gnu::noinline]] static bool names_range(const std::string& pattern, const std::string& path) {
    return !pattern.empty() && (glob_matches(pattern, path) || glob_matches("*/" + pattern, path));
  }

  static bool applies(const suppression& each, suppression::target kind) {
    return each.kind == kind || each.kind == suppression::target::any;
  }

  std::string folder{environment(watch_variable::folder)};
  std::string step{environment(watch_variable::step)};
  std::optional<std::int64_t> warmup;
  std::vector<suppression> suppressions;
};

}  // namespace vramledger
