#pragma once

#include <span>

#include "common/data/case_spec.hpp"
#include "predict/recording/run_set.hpp"

// Compares the trace of a program's run with that of its case at the same size. Arrays are matched
// by family, which is their name without its "#2".

namespace vramledger {

using family_bytes = std::vector<std::int64_t>;  // by the family's number

struct array_family {
  std::string name;
  gauge measure = gauge::allocated;
  double error = 0;    // as in `array_formula`
  std::string source;  // as the case has it
};

struct compared_trace {
  std::span<const trace_event> events;
  std::vector<std::size_t> family_of_site;
};

class trace_comparison {
 public:
  trace_comparison(const case_spec& spec, const run_set& all, const run_set::run& run);
  trace_comparison(const trace_comparison&) = delete;
  trace_comparison& operator=(const trace_comparison&) = delete;

  // How much more the script may hold than the program, because some of these bytes are estimates.
  [[nodiscard]] double estimate_error_in(const family_bytes& of_script) const;
  // The families of which the two hold different amounts, the largest difference first. If one
  // family has lost what another has gained, it was only renamed, and neither is listed. `when`
  // completes the message: "at the peak".
  [[nodiscard]] std::vector<stale_array> differences(const family_bytes& of_program,
                                                     const family_bytes& of_script,
                                                     const std::string& when) const;
  [[nodiscard]] stale_array stale_array_for(std::size_t family, std::string detail) const;

  std::vector<array_family> families;
  compared_trace program;
  compared_trace script;

 private:
  std::size_t number_of(const std::string& name, memory_kind kind);
  [[nodiscard]] const array_site* likeliest_site_of(std::size_t family) const;

  const run_set& all_;
  block_trace script_trace_;
  std::map<std::pair<std::string, gauge>, std::size_t> numbers_;
};

}  // namespace vramledger
