#include <random>

#include "script/language/name_template.hpp"
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

std::string error_of(const std::string& text) {
  try {
    return std::to_string(parse_constant(text));
  } catch (const value_error& error) {
    return error.what();
  }
}

TEST(expressions, follow_the_rules_of_c) {
  const std::map<std::string, std::int64_t> known{{"2 + 3 * 4", 14},
                                                  {"(2 + 3) * 4", 20},
                                                  {"10 - 3 - 2", 5},
                                                  {"-7 / 2", -3},
                                                  {"-7 % 2", -1},
                                                  {"1 < 2 == 1", 1},
                                                  {"!0 + !5", 1},
                                                  {"2 && 3", 1},
                                                  {"0 && 1 / 0", 0},
                                                  {"7 || 1 / 0", 1},
                                                  {"1 || 0 && 0", 1},
                                                  {"min(3, 1, 2) + max(4, 5)", 6},
                                                  {"64 MiB", 64 * mib},
                                                  {"1.5GB", 1'500'000'000},
                                                  {"0.5 KiB", 512},
                                                  {"3 * MiB", 3 * mib},
                                                  {"9223372036854775807", INT64_MAX},
                                                  {"(-9223372036854775807 - 1) % -1", 0}};
  for (const auto& [text, value] : known) EXPECT_EQ(parse_constant(text), value) << text;
}

TEST(expressions, name_their_faults) {
  const std::map<std::string, std::string> known{{"9223372036854775807 + 1", "overflow"},
                                                 {"9223372036854775808", "overflow"},
                                                 {"9999999999 TiB", "overflow"},
                                                 {"(-9223372036854775807 - 1) / -1", "overflow"},
                                                 {"-(-9223372036854775807 - 1)", "overflow"},
                                                 {"1 / 0", "division by zero"},
                                                 {"1 % 0", "division by zero"},
                                                 {"n", "undefined name \"n\""},
                                                 {"1.5", "needs a unit"},
                                                 {"4 mib", "unknown unit"},
                                                 {"2 +", "at character 4"},
                                                 {"", "expected a number"},
                                                 {"(1", "expected \")\""},
                                                 {"1 = 1", "expected an operator"},
                                                 {"abs(1)", "unknown function"},
                                                 {"min(1)", "second argument"}};
  for (const auto& [text, fault] : known) EXPECT_THAT(error_of(text), HasSubstr(fault)) << text;
}

TEST(expressions, nest_256_deep_and_chain_without_end) {
  EXPECT_EQ(error_of(repeated("(", 256) + "1" + repeated(")", 256)), "1");
  EXPECT_THAT(error_of(repeated("(", 257) + "1" + repeated(")", 257)),
              HasSubstr("deeper than 256"));
  EXPECT_THAT(error_of(repeated("-", 100'000) + "1"), HasSubstr("deeper than 256"));
  EXPECT_EQ(parse_constant("0" + repeated("+1", 100'000)), 100'000);
}

__extension__ using wide_integer = __int128;

// No value where the arithmetic has none.
struct sample {
  std::string text;
  std::optional<wide_integer> value;
};

std::optional<wide_integer> reference_value(const std::string& symbol, const sample& left,
                                            const sample& right) {
  if (left.value == 0 && symbol == "&&") return 0;
  if (left.value && left.value != 0 && symbol == "||") return 1;
  if (!left.value || !right.value || (right.value == 0 && (symbol == "/" || symbol == "%")))
    return std::nullopt;
  const wide_integer a = *left.value;
  const wide_integer b = *right.value;
  const std::map<std::string, wide_integer> results{{"+", a + b},
                                                    {"-", a - b},
                                                    {"*", a * b},
                                                    {"/", b != 0 ? a / b : 0},
                                                    {"%", b != 0 ? a % b : 0},
                                                    {"<", a < b},
                                                    {">=", a >= b},
                                                    {"!=", a != b},
                                                    {"&&", b != 0},
                                                    {"||", b != 0}};
  const wide_integer result = results.at(symbol);
  return result < INT64_MIN || result > INT64_MAX ? std::nullopt : std::optional(result);
}

sample random_sample(std::mt19937_64& random, int depth, std::int64_t step) {
  if (depth == 0 || random() % 5 == 0) {
    const auto number = static_cast<std::int64_t>(random() >> (1 + random() % 63)) %
                        (random() % 2 == 0 ? 4 : INT64_MAX);
    return random() % 4 == 0 ? sample{"step", step} : sample{std::to_string(number), number};
  }
  const std::string symbol =
      std::array{"+", "-", "*", "/", "%", "<", ">=", "!=", "&&", "||"}[random() % 10];
  const sample left = random_sample(random, depth - 1, step);
  const sample right = random_sample(random, depth - 1, step);
  return {"(" + left.text + " " + symbol + " " + right.text + ")",
          reference_value(symbol, left, right)};
}

TEST(expression_property, matches_wide_arithmetic) {
  std::mt19937_64 random(1);
  int faults = 0;
  for (std::int64_t step = 0; step < 5000; ++step) {
    const sample each = random_sample(random, 4, step);
    const expression parsed = expression::parse(each.text, {.has_step = true});
    if (each.value) {
      ASSERT_EQ(parsed.evaluate({.step = step}), static_cast<std::int64_t>(*each.value))
          << each.text;
    } else {
      ASSERT_THROW(static_cast<void>(parsed.evaluate({.step = step})), value_error) << each.text;
      ++faults;
    }
  }
  EXPECT_THAT(faults, testing::AllOf(testing::Gt(500), testing::Lt(4500)));
}

TEST(names, hold_expressions_and_doubled_braces) {
  const name_template name =
      name_template::parse("cache{step % 4}_{{{1 + 1}}}", {.has_step = true});
  EXPECT_EQ(name.text({.step = 7}), "cache3_{2}");
  EXPECT_EQ(name.label({.step = 7}), "cache{step % 4}_{2}");
}

}  // namespace
}  // namespace vramledger::test
