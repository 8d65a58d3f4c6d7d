#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/gauge.hpp"

// The integer expressions of case files, such as "2 * n + 64 MiB".

namespace vramledger {

// The names that an expression may use where it stands.
struct symbol_table {
  std::function<std::optional<std::int64_t>(std::string_view)> param;
  std::vector<std::string> param_names;  // to suggest one for a misspelt name
  std::vector<std::string> variables;    // of loops and of the enclosing define, by slot
  bool has_step = false;
  bool has_gauges = false;
};

// A variable's value. An argument of a call, such as "n", may be a number, an array's name, or
// both.
struct argument {
  std::optional<std::int64_t> value;
  std::string name;
  std::string label;  // the name with its expressions not filled in
};

// The values that an expression's variables have while a script runs.
struct bindings {
  std::vector<argument> slots;
  std::size_t base = 0;  // the first slot of the define that is running
  std::optional<std::int64_t> step;
  std::function<std::int64_t(gauge)> read_gauge;
};

// Integer arithmetic that throws value_error for bad syntax, overflow and division by zero.
class expression {
 public:
  // The order matters: the codes up to `gauge` push a value.
  enum class opcode : std::uint8_t {
    constant,
    variable,
    step,
    gauge,
    negate,
    logical_not,
    to_bool,
    round_up_pow2,
    jump_if_false,
    jump_if_true,
    add,
    subtract,
    multiply,
    divide,
    remainder,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    min,
    max,
    round_up
  };
  struct instruction {
    opcode code;
    std::int64_t operand = 0;
  };

  explicit expression(std::int64_t value = 0) : constant_(value) {}
  static expression parse(std::string_view text, const symbol_table& names);

  [[nodiscard]] std::int64_t evaluate(const bindings& values) const {
    return constant_ ? *constant_ : run(values);
  }
  [[nodiscard]] std::optional<std::int64_t> constant() const { return constant_; }
  // The variable's slot, if the expression is nothing but one variable.
  [[nodiscard]] std::optional<std::size_t> lone_variable() const;

 private:
  [[nodiscard]] std::int64_t run(const bindings& values) const;

  std::optional<std::int64_t> constant_;
  std::vector<instruction> code_;  // postfix
};

std::vector<expression::instruction> compile_expression(std::string_view text,
                                                        const symbol_table& names);
std::int64_t checked_multiply(std::int64_t left, std::int64_t right);
// The least power of two that is not below the value: 5 gives 8.
std::int64_t round_up_pow2(std::int64_t value);
bool is_identifier(std::string_view text);

// An expression with no names, such as "1.5 GiB".
std::int64_t parse_constant(std::string_view text);

}  // namespace vramledger
