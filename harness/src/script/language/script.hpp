#pragma once

#include <string>
#include <variant>
#include <vector>

#include "script/devices/device.hpp"
#include "script/language/name_template.hpp"
#include "script/language/workspace.hpp"

// A script after parsing: its phases, each a tree of operations. docs/language.md describes them.

namespace vramledger {

struct operation;
using operations = std::vector<operation>;

namespace op {

struct array_size {
  std::vector<expression> factors;
  std::optional<expression> fields;
  bool is_approximate = false;
};

struct allocate {
  name_template name;
  array_size size;
  memory_kind kind = memory_kind::device;
  bool counted = true;
  bool is_another = false;  // the name keeps its earlier blocks, which would otherwise leak
};

struct free {
  name_template name;
  std::optional<memory_kind> kind;
  which_blocks which = which_blocks::newest;
};

struct map {
  name_template name;
  std::optional<array_size> size;  // not needed for an array that is already mapped
  bool copy_in = false;
  bool counted = true;
};

struct unmap {
  name_template name;
  bool copy_out = false;
};

struct swap {
  name_template first;
  name_template second;
};

struct prefetch {
  name_template name;
  side to = side::device;
};

struct advise {
  name_template name;
  advice_kind advice = advice_kind::preferred_location;
  side location = side::device;
};

struct prefer_gpu {
  name_template name;
};

struct compute {
  kernel_kind kernel = kernel_kind::fill;
  std::vector<name_template> arrays;
  expression stack;
};

struct create {
  name_template name;
  object_kind kind = object_kind::stream;
};

struct destroy {
  name_template name;
  std::optional<object_kind> kind;
};

struct mempool {
  std::optional<expression> keep;
  std::optional<expression> trim;
};

struct range {
  name_template name;
  std::optional<std::uint32_t> color;
  operations body;
  bool is_scoped = false;  // its end frees what was allocated in it
};

struct repeat {
  expression times;
  operations body;  // its variable is the next slot
};

struct call {
  struct passed_argument {
    std::optional<expression> value;
    std::optional<name_template> name;
  };
  std::size_t define = 0;  // an index into script::defines
  std::vector<passed_argument> arguments;
};

struct assertion {
  expression that;
  bool wanted = true;  // false for "prohibit"
  std::string message;
};

struct profiler {
  bool on = false;
};

struct overhead {
  expression bytes;
};

}  // namespace op

struct operation {
  std::variant<op::allocate, op::free, op::map, op::unmap, op::swap, op::prefetch, op::advise,
               op::prefer_gpu, op::compute, op::create, op::destroy, op::mempool, op::range,
               op::repeat, op::call, op::assertion, op::profiler, op::overhead>
      action;
  std::optional<expression> condition;
  std::string verb;
  std::string place;
};

struct phase {
  std::vector<std::string> ranges;  // outermost first
  std::optional<operations> body;
};

struct script {
  phase setup;
  phase step;
  phase teardown;
  std::vector<operations> defines;
  std::int64_t steps = 0;
  std::optional<std::int64_t> warmup;
  double pool_allowance = 0;
  bool has_approximate_sizes = false;
};

}  // namespace vramledger
