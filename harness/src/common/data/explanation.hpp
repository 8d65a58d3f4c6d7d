#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/base/tensor_role.hpp"
#include "common/data/call_site.hpp"

// What fills the card in one run. Reports show it, and no verdict depends on it. Its figures are
// the bytes of the program's live blocks on the device, whether they come from a pool or from the
// driver. Every list has a bounded length.

namespace vramledger {

// An array or a line, with its blocks of one role.
struct peak_owner {
  tensor_role role = tensor_role::none;
  std::string name;
  std::string range;  // the innermost that holds all of its blocks
  std::string place;
  call_site site;
  double bytes = 0;            // at the peak
  std::vector<double> levels;  // one for each `explanation::columns`; empty if it is not charted
};

// The blocks that one call stack, or one array of a script, holds.
struct peak_stack {
  std::vector<std::int64_t> frames;  // indices into `explanation::frames`, outermost first
  std::string line;                  // see `line_key`
  tensor_role role = tensor_role::none;
  double bytes = 0;  // at the peak
  double left = 0;
};

// Identifies an owner of the gate, so that its change from the baseline can be found.
inline std::string line_key(const std::string& name, const call_site& site) {
  return name + ":" + site.own.file + ":" + std::to_string(site.own.line);
}

// A part of the run, shown at its highest moment.
struct chart_column {
  double end = 0;  // as a share of the run's launches and allocations
  double bytes = 0;
  std::string phase;
};

struct role_figures {
  tensor_role role = tensor_role::none;
  double bytes = 0;  // at the peak
  double most = 0;   // at any time; known only for the roles that are read from tensors
};

// What one of a model's modules holds at the peak, without its children.
struct module_figures {
  [[nodiscard]] double bytes() const {
    double sum = 0;
    for (const auto& [role, of_role] : roles) sum += of_role;
    return sum;
  }

  std::string name;
  std::map<tensor_role, double> roles;
};

// Memory of the process that is not in its live blocks.
struct extra_memory {
  std::string name;
  double bytes = 0;
};

enum class saving_kind : std::uint8_t { free_first, idle_pool, kernel_stacks, collector };

constexpr auto names_of(saving_kind) {
  return spellings("free_first", "idle_pool", "kernel_stacks", "collector");
}

// A change that would lower what the process needs.
struct saving {
  saving_kind kind = saving_kind::free_first;
  double bytes = 0;
  std::string text;
};

struct explanation {
  double peak = 0;
  std::string moment;  // "in the backward pass of step 3"; empty if there is nothing to say
  // A model has run too few times to be a loop, so what looks like one is its layers.
  bool repeats_only_layers = false;
  std::vector<peak_owner> owners;  // the largest first
  std::int64_t more_owners = 0;    // which hold the rest of the peak
  std::vector<role_figures> roles;
  std::vector<module_figures> modules;
  std::vector<extra_memory> besides;
  std::vector<saving> savings;
  std::vector<chart_column> columns;
  std::int64_t peak_column = 0;
  // Ranges and arrays' names are frames too, with no file and no module.
  std::vector<stack_line> frames;
  std::vector<peak_stack> stacks;  // they add up to the peak
};

}  // namespace vramledger
