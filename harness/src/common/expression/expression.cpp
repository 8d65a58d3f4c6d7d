#include "common/expression/expression.hpp"

#include <algorithm>
#include <bit>

#include "common/support/error.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

using opcode = expression::opcode;

std::int64_t unless_overflowed(bool overflowed, const std::int64_t& result) {
  if (overflowed)
    throw value_error("overflow: the result does not fit 64 bits", "Use smaller values");
  return result;
}

std::int64_t apply(opcode code, std::int64_t left, std::int64_t right) {
  if ((code == opcode::divide || code == opcode::remainder || code == opcode::round_up) &&
      right == 0) {
    throw value_error("division by zero", "Change the divisor, or guard the operation with \"if\"");
  }
  std::int64_t result = 0;
  switch (code) {
    case opcode::add:
      return unless_overflowed(__builtin_add_overflow(left, right, &result), result);
    case opcode::subtract:
      return unless_overflowed(__builtin_sub_overflow(left, right, &result), result);
    case opcode::multiply: return checked_multiply(left, right);
    case opcode::divide: return right == -1 ? checked_multiply(left, -1) : left / right;
    case opcode::remainder: return right == -1 ? 0 : left % right;
    case opcode::less: return left < right;
    case opcode::less_equal: return left <= right;
    case opcode::greater: return left > right;
    case opcode::greater_equal: return left >= right;
    case opcode::equal: return left == right;
    case opcode::not_equal: return left != right;
    case opcode::round_up: {
      const std::int64_t remainder = apply(opcode::remainder, left, right);
      return remainder > 0 ? apply(opcode::add, left - remainder,
                                   std::max(right, apply(opcode::multiply, right, -1)))
                           : left - remainder;
    }
    case opcode::min: return std::min(left, right);
    default: return std::max(left, right);
  }
}

std::int64_t operand_of(const expression::instruction& source, const bindings& values) {
  if (source.code == opcode::constant) return source.operand;
  if (source.code == opcode::gauge) return values.read_gauge(static_cast<gauge>(source.operand));
  if (source.code == opcode::step) {
    if (values.step) return *values.step;
    throw value_error("\"step\" is undefined outside the step phase",
                      "Pass the value in with \"with\"");
  }
  const argument& variable = values.slots[values.base + static_cast<std::size_t>(source.operand)];
  if (variable.value) return *variable.value;
  throw value_error(
      "a number is needed, but the call passed the undefined name " + quote(variable.name),
      "Pass a number or a param");
}

}  // namespace

std::int64_t checked_multiply(std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  return unless_overflowed(__builtin_mul_overflow(left, right, &result), result);
}

std::int64_t round_up_pow2(std::int64_t value) {
  if (value <= 1) return 1;
  return checked_multiply(
      2, static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(value - 1))));
}

expression expression::parse(std::string_view text, const symbol_table& names) {
  expression parsed;
  parsed.constant_.reset();
  parsed.code_ = compile_expression(text, names);
  const auto varies = [](const instruction& each) {
    return each.code >= opcode::variable && each.code <= opcode::gauge;
  };
  if (std::ranges::any_of(parsed.code_, varies)) return parsed;
  try {
    return expression(parsed.run({}));
  } catch (const value_error&) {
    return parsed;  // a division by zero is an error only if it runs, and an "if" may prevent that
  }
}

std::optional<std::size_t> expression::lone_variable() const {
  if (code_.size() != 1 || code_[0].code != opcode::variable) return std::nullopt;
  return static_cast<std::size_t>(code_[0].operand);
}

std::int64_t expression::run(const bindings& values) const {
  thread_local std::vector<std::int64_t> stack;
  stack.clear();
  for (std::size_t next = 0; next < code_.size();) {
    const instruction& current = code_[next++];
    if (current.code <= opcode::gauge) {
      stack.push_back(operand_of(current, values));
    } else if (current.code == opcode::negate) {
      stack.back() = checked_multiply(stack.back(), -1);
    } else if (current.code == opcode::round_up_pow2) {
      stack.back() = round_up_pow2(stack.back());
    } else if (current.code == opcode::logical_not || current.code == opcode::to_bool) {
      stack.back() = (stack.back() != 0) == (current.code == opcode::to_bool);
    } else if (current.code == opcode::jump_if_false || current.code == opcode::jump_if_true) {
      if ((stack.back() != 0) == (current.code == opcode::jump_if_true)) {
        next = static_cast<std::size_t>(current.operand);
      } else {
        stack.pop_back();
      }
    } else {
      const std::int64_t right = stack.back();
      stack.pop_back();
      stack.back() = apply(current.code, stack.back(), right);
    }
  }
  return stack.back();
}

std::int64_t parse_constant(std::string_view text) {
  return expression::parse(text, {}).evaluate({});
}

}  // namespace vramledger
