#include "predict/recording/array_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <regex>

#include "common/base/posix.hpp"

namespace vramledger {
namespace {

constexpr std::size_t longest_name = 64;

// Each has the name as its first group. The first that matches counts.
const std::vector<std::regex>& patterns_of_lines() {
  const auto pattern = [](const char* text) { return std::regex(text, std::regex::icase); };
  static const std::vector<std::regex> all{
      // cudaMalloc((void**)&state->u, bytes)
      pattern(R"([(),]\s*&\s*\(?\s*(?:\w+(?:\[[^\]]*\])*(?:\.|->))*([a-z_]\w*))"),
      // allocate(state%u(n)), or enter data create(u)
      pattern(
          R"(\b(?:allocate|create|copyin|copyout|copy|map)\s*\(\s*(?:\w+\s*:\s*)?(?:\w+%)*([a-z_]\w*)\s*[(\[,)](?!.*;))"),
      // double* u = ..., self.u: Tensor = ..., u[i] += ..., or q, k, v = ...
      pattern(
          R"(^(?:[^(=]*?[\s.>*&%])??([a-z_]\w*)(?:\[[^\]]*\])*(?:\s*,\s*\w+)*(?:\s*:\s[^=]*)?\s*[-+*]?=[^=])"),
      // Buffer<double> u(n)
      pattern(
          R"(^(?!return\b|yield\b|else\b|call\b|for\b|if\b|with\b)[^(=]*[\w>*&]\s+([a-z_]\w*)\s*[({])"),
      // domain->u.resize(n)
      pattern(
          R"(([a-z_]\w*)(?:\[[^\]]*\])*(?:\.|->)(?:resize|reserve|alloc|assign|push|emplace|append|init|reset)\w*\s*\()"),
      // u(context, n) among a constructor's initializers, or loss.backward()
      pattern(
          R"(^(?:return\s+|[:,]\s*)?(?:self\.)?(?!return\b|for\b|if\b|while\b|with\b)([a-z_][\w.]*)\s*[({])")};
  return all;
}

std::string name_in_line(const std::string& line) {
  for (const std::regex& pattern : patterns_of_lines()) {
    if (std::smatch found; std::regex_search(line, found, pattern)) return found[1];
  }
  return "";
}

}  // namespace

std::string array_name_of(const trace_site& site) {
  // std::regex recurses for each character, so a long line could overflow the stack.
  constexpr std::size_t longest_line = 200;
  const std::array<std::string, 5> candidates{
      site.label, name_in_line(site.where.text.substr(0, longest_line)).substr(0, longest_name),
      plain_function_of(site.where), site.where.via, "array"};
  std::string name = *std::ranges::find_if_not(candidates, &std::string::empty);
  std::ranges::replace(name, '#', '_');
  return name;
}

std::string source_of(const call_site& site) {
  return site.has_line() ? fmt::format("{}:{}", base_name(site.own.file), site.own.line) : "";
}

std::string plain_function_of(const call_site& site) {
  const std::string name = site.own.function.substr(0, site.own.function.find_first_of("<("));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace vramledger
