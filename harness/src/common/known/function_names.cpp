#include "common/known/function_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <vector>

namespace vramledger {
namespace {

constexpr std::string_view lambda_mark = "::{lambda(";

// The function whose name ends at `end`, inside a list of template arguments.
std::string_view argument_ending_at(std::string_view text, std::size_t end) {
  int depth = 0;
  std::size_t start = end;
  for (; start > 0; --start) {
    const char letter = text[start - 1];
    if (letter == ')' || letter == '>') ++depth;
    if (letter == '(' || letter == '<') --depth;
    if (depth < 0 || (depth == 0 && letter == ',')) break;
  }
  return text.substr(start, end - start);
}

// The demangler gives up on some nested lambdas. "_ZN5amrex6launchI..." still gives
// "amrex::launch".
std::string leading_names_of(std::string_view symbol) {
  std::string names;
  std::size_t length = 0;
  symbol.remove_prefix(std::min(symbol.find_first_not_of("_ZNKL"), symbol.size()));
  while (true) {
    const auto [name, error] = std::from_chars(symbol.begin(), symbol.end(), length);
    if (error != std::errc{}) return names;
    symbol = {name, symbol.end()};
    names.append(names.empty() ? "" : "::").append(symbol.substr(0, length));
    symbol.remove_prefix(std::min(length, symbol.size()));
  }
}

// Those of the first template in `text`, as they are spelled.
std::vector<std::string_view> template_arguments_of(std::string_view text) {
  std::vector<std::string_view> arguments;
  int depth = 0;
  std::size_t start = text.find('<') + 1;
  for (std::size_t at = start; start > 0 && at < text.size() && depth >= 0; ++at) {
    if (text[at] == '<' || text[at] == '(') ++depth;
    if (text[at] == '>' || text[at] == ')') --depth;
    if (depth > 0 || (depth == 0 && text[at] != ',')) continue;
    const std::string_view argument = text.substr(start, at - start);
    const std::size_t first = argument.find_first_not_of(' ');
    if (first != std::string_view::npos)
      arguments.push_back(argument.substr(first, argument.find_last_not_of(' ') + 1 - first));
    start = at + 1;
  }
  return arguments;
}

// Kokkos runs every functor through one of a few kernels, whose first template argument wraps it:
// launch<ParallelFor<Functor, RangePolicy<Cuda, Tag>, Cuda>> is "Functor", or "Functor::Tag".
std::string kokkos_functor_of(std::string_view kernel) {
  const auto is_of_kokkos = [](std::string_view type) { return type.starts_with("Kokkos::"); };
  const std::vector<std::string_view> drivers = template_arguments_of(kernel);
  std::vector<std::string_view> parts;
  if (!drivers.empty()) parts = template_arguments_of(drivers[0]);
  if (parts.size() < 2) return "";
  const bool is_a_reduction = parts[0].starts_with("Kokkos::Impl::CombinedFunctorReducer<");
  const std::vector<std::string_view> wrapped = template_arguments_of(parts[0]);
  std::string functor =
      short_function_name(is_a_reduction && !wrapped.empty() ? wrapped[0] : parts[0]);
  const std::vector<std::string_view> traits = template_arguments_of(parts[1]);
  const auto tag = std::ranges::find_if_not(traits, is_of_kokkos);
  if (tag == traits.end() || *tag == "void" || *tag == "int" || tag->ends_with("long"))
    return functor;
  const std::string name = short_function_name(*tag);
  return name.starts_with(functor + "::") ? name : functor + "::" + name;
}

}  // namespace

std::string demangled(std::string_view symbol) {
  // GCC names an offloaded region for its function: "f$_omp_fn$0", or "f._omp_fn.0" on the host.
  const std::size_t region = symbol.find("_omp_fn");
  std::string name(region > 0 ? symbol.substr(0, region - 1) : symbol);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> whole(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return whole ? whole.get() : leading_names_of(name);
}

std::string short_function_name(std::string_view demangled) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::size_t at = 0; at < demangled.size(); ++at) {
    const char letter = demangled[at];
    const std::string_view rest = demangled.substr(at);
    if (rest.starts_with(anonymous)) {
      at += anonymous.size() - 1;
    } else if (depth == 0 && rest.starts_with(lambda_mark)) {
      return name + "::lambda";
    } else if (depth == 0 && (name == "operator" || name.ends_with("::operator"))) {
      return name + std::string(rest.substr(0, rest.find_first_of("(<", 1)));
    } else if (letter == '<' || letter == '(' || letter == '[') {
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']') {
      --depth;
    } else if (depth == 0 && letter == ' ') {
      if (at > 0 && demangled[at - 1] == ')') break;  // qualifiers follow
      name.clear();                                   // that was the return type
    } else if (depth == 0) {
      name += letter;
    }
  }
  return name;
}

std::string readable_function_name(std::string_view symbol) {
  const std::string name = demangled(symbol);
  // gfortran spells a module's procedure __module_MOD_name.
  if (const auto at = name.find("_MOD_"); name.starts_with("__") && at != std::string::npos)
    return name.substr(at + 5);
  // Debug information gives a local lambda no more than this.
  return name.starts_with("operator()") ? "lambda" : short_function_name(name);
}

bool is_constructor(std::string_view name) {
  const std::size_t split = name.rfind("::");
  return split != std::string_view::npos && name.substr(0, split).ends_with(name.substr(split + 2));
}

std::string readable_kernel_name(std::string_view symbol) {
  const std::string name = demangled(symbol);
  const std::size_t lambda = name.find(lambda_mark);
  if (lambda != std::string::npos) return short_function_name(argument_ending_at(name, lambda));
  std::string function = readable_function_name(symbol);
  const std::string functor =
      function.starts_with("Kokkos::Impl::cuda_parallel_launch") ? kokkos_functor_of(name) : "";
  return functor.empty() ? function : functor;
}

}  // namespace vramledger
