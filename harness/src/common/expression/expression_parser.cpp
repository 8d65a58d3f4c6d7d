// Compiles an expression to postfix code, by precedence climbing.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <limits>

#include "common/base/limits.hpp"
#include "common/expression/expression.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

using opcode = expression::opcode;
__extension__ using wide = __int128;

struct binary_operator {
  std::string_view symbol;
  int precedence;
  opcode code;
};

// Longer symbols come before their prefixes.
constexpr std::array<binary_operator, 13> binary_operators{{
    {"||", 1, opcode::jump_if_true},
    {"&&", 2, opcode::jump_if_false},
    {"==", 3, opcode::equal},
    {"!=", 3, opcode::not_equal},
    {"<=", 4, opcode::less_equal},
    {">=", 4, opcode::greater_equal},
    {"<", 4, opcode::less},
    {">", 4, opcode::greater},
    {"+", 5, opcode::add},
    {"-", 5, opcode::subtract},
    {"*", 6, opcode::multiply},
    {"/", 6, opcode::divide},
    {"%", 6, opcode::remainder},
}};

constexpr auto unit_names =
    spellings("B", "KiB", "MiB", "GiB", "TiB", "kB", "KB", "MB", "GB", "TB");
constexpr std::array<std::int64_t, unit_names.size()> unit_bytes{
    1, kib, mib, gib, kib* gib, 1000, 1000, 1'000'000, 1'000'000'000, 1'000'000'000'000};

std::optional<std::int64_t> unit_named(std::string_view name) {
  const auto* found = std::ranges::find(unit_names, name);
  if (found == unit_names.end()) return std::nullopt;
  return unit_bytes[static_cast<std::size_t>(found - unit_names.begin())];
}

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}
bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

class parser {
 public:
  parser(std::string_view text, const symbol_table& names)
      : text_(text), rest_(text), names_(names) {}

  std::vector<expression::instruction> run() {
    binary(1);
    if (!rest().empty()) fail("expected an operator");
    return std::move(code_);
  }

 private:
  [[noreturn]] void fail(
      const std::string& problem,
      const std::string& remedy = "Write an integer expression such as \"2 * n + 64 MiB\"") const {
    throw value_error(fmt::format("{} at character {} of {}", problem,
                                  text_.size() - rest_.size() + 1, quote(text_)),
                      remedy);
  }

  std::string_view rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  bool take(std::string_view symbol) {
    if (!rest().starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  std::string_view take_while(bool (*belongs)(char)) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void binary(int least_precedence) {
    unary();
    for (;;) {
      const std::string_view next = rest();
      const auto* found = std::ranges::find_if(binary_operators, [&](const binary_operator& each) {
        return next.starts_with(each.symbol);
      });
      if (found == binary_operators.end() || found->precedence < least_precedence) return;
      take(found->symbol);
      const bool short_circuits = found->precedence <= 2;
      const std::size_t jump = code_.size();
      if (short_circuits) code_.push_back({found->code});
      binary(found->precedence + 1);
      if (short_circuits) code_[jump].operand = std::ssize(code_);
      code_.push_back({short_circuits ? opcode::to_bool : found->code});
    }
  }

  void unary() {
    if (depth_++ > limits::nesting)
      fail(fmt::format("nested deeper than {} levels", limits::nesting),
           "Move parts of it into params");
    if (take("-")) {
      unary();
      code_.push_back({opcode::negate});
    } else if (take("!")) {
      unary();
      code_.push_back({opcode::logical_not});
    } else if (take("+")) {
      unary();
    } else if (take("(")) {
      binary(1);
      if (!take(")")) fail("expected \")\"");
    } else if (!rest_.empty() && is_digit(rest_[0])) {
      literal();
    } else {
      name();
    }
    --depth_;
  }

  void literal() {
    constexpr wide largest = std::numeric_limits<std::int64_t>::max();
    wide digits = 0;
    wide scale = 1;
    const auto append = [&](char digit) {
      digits = digits * 10 + (digit - '0');
      if (digits > largest || scale > largest)
        fail("overflow: the number does not fit 64 bits", "Use a smaller value");
    };
    std::ranges::for_each(take_while(is_digit), append);
    const bool has_fraction =
        rest_.size() > 1 && rest_[0] == '.' && is_digit(rest_[1]) && take(".");
    for (const char digit : has_fraction ? take_while(is_digit) : "") {
      scale *= 10;
      append(digit);
    }
    rest();
    const std::string_view word = take_while(is_word_letter);
    const std::optional<std::int64_t> unit = unit_named(word);
    if (!word.empty() && !unit) fail("unknown unit " + quote(word), suggest(word, unit_names));
    if (has_fraction && !unit)
      fail("a fraction needs a unit", "Write \"1.5 GiB\", or \"3 * n / 2\"");
    const wide value = digits * unit.value_or(1) / scale;
    if (value > largest) fail("overflow: the size does not fit 64 bits", "Use a smaller value");
    code_.push_back({opcode::constant, static_cast<std::int64_t>(value)});
  }

  void name() {
    const std::string_view word = take_while(is_word_letter);
    if (word.empty()) fail("expected a number or a name");
    if (take("(")) return function(word);
    const auto variable = std::find(names_.variables.rbegin(), names_.variables.rend(), word);
    if (variable != names_.variables.rend())
      return code_.push_back({opcode::variable, names_.variables.rend() - variable - 1});
    if (word == "step" && names_.has_step) return code_.push_back({opcode::step});
    if (const auto value = names_.param ? names_.param(word) : std::nullopt)
      return code_.push_back({opcode::constant, *value});
    std::optional<gauge> measure = named<gauge>(word);
    if (measure && presence_of(*measure) == gauge_traits::presence::in_programs) measure.reset();
    if (measure && names_.has_gauges)
      return code_.push_back({opcode::gauge, static_cast<std::int64_t>(*measure)});
    if (const auto unit = unit_named(word)) return code_.push_back({opcode::constant, *unit});

    std::vector<std::string_view> known(names_.variables.begin(), names_.variables.end());
    known.insert(known.end(), names_.param_names.begin(), names_.param_names.end());
    std::string remedy = suggest(word, known) + ", or add it to \"params\"";
    if (known.empty()) remedy = "Write a number, or add the name to the case's \"params\"";
    if (word == "step") remedy = "Use it in the step phase only";
    if (measure) remedy = "Read gauges in assert and prohibit only";
    throw value_error(fmt::format("undefined name {} in {}", quote(word), quote(text_)), remedy);
  }

  void function(std::string_view word) {
    const bool is_unary = word == "round_up_pow2";
    if (word != "min" && word != "max" && word != "round_up" && !is_unary)
      fail("unknown function " + quote(word), "Use min, max, round_up or round_up_pow2");
    const opcode extreme = word == "min" ? opcode::min : opcode::max;
    binary(1);
    if (is_unary) code_.push_back({opcode::round_up_pow2});
    if (!is_unary && !rest().starts_with(",")) fail("expected a second argument");
    while (!is_unary && take(",")) {
      binary(1);
      code_.push_back({word == "round_up" ? opcode::round_up : extreme});
    }
    if (!take(")")) fail("expected \")\"");
  }

  std::string_view text_;
  std::string_view rest_;
  const symbol_table& names_;
  std::vector<expression::instruction> code_;
  int depth_ = 0;
};

}  // namespace

std::vector<expression::instruction> compile_expression(std::string_view text,
                                                        const symbol_table& names) {
  return parser(text, names).run();
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_letter);
}

}  // namespace vramledger
