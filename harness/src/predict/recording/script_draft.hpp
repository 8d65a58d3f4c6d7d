#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "predict/recording/formula_chooser.hpp"
#include "predict/recording/run_set.hpp"
#include "script/language/workspace.hpp"

// A draft is a recorded script as a tree of operations, before it is written as text.

namespace vramledger {

struct draft_op;
using draft_ops = std::vector<draft_op>;

struct draft_op {
  enum class verb : std::uint8_t { alloc, free, repeat, range, call, overhead };

  verb what = verb::alloc;
  std::string name;     // of the array, range or define
  std::string counter;  // a repeat's variable, if its body uses that
  size_formula amount;  // bytes, or times
  memory_kind kind = memory_kind::device;
  bool is_another = false;
  which_blocks which = which_blocks::newest;
  bool is_scoped = false;
  std::string source;
  std::string condition;
  draft_ops body;
  // Where the array is made. These two only serve `arrange`, and are not written.
  std::string range;
  std::string function;
};

constexpr auto names_of(draft_op::verb) {
  return spellings("alloc", "free", "repeat", "range", "call", "overhead");
}

struct script_draft {
  draft_ops setup;
  std::optional<draft_ops> step;
  draft_ops teardown;
  std::map<std::string, draft_ops> defines;
  std::map<std::string, std::string> counted;
  std::int64_t iterations_needed = 0;  // the steps that it takes to see each rare operation once
  bool is_outline = false;
};

draft_op allocation_at(const array_site& site, size_formula bytes);

// Calls `visit` for each operation, the outer before the inner.
template <class Ops, class Visit>
void each_op_in(Ops& ops, const Visit& visit) {
  for (auto& op : ops) {
    visit(op);
    each_op_in(op.body, visit);
  }
}

template <class Draft, class Visit>
void each_op(Draft& whole, const Visit& visit) {
  each_op_in(whole.setup, visit);
  if (whole.step) each_op_in(*whole.step, visit);
  each_op_in(whole.teardown, visit);
  for (auto& [name, body] : whole.defines) each_op_in(body, visit);
}

// Whether any expression of the operations has this name in it.
bool mentions(const draft_ops& ops, const std::string& variable);

}  // namespace vramledger
