#include "common/support/error.hpp"
#include "script/language/name_template.hpp"

using namespace vramledger;

extern "C" int fuzz_expression(const char* bytes, std::size_t size) {
  const symbol_table names{
      [](std::string_view name) { return name == "n" ? std::optional(INT64_MIN) : std::nullopt; },
      {"n"},
      {"i"},
      true,
      true};
  const bindings values{{{-1, "", ""}}, 0, 7, [](gauge) { return INT64_MAX; }};
  const auto attempt = [](auto read) {
    try {
      static_cast<void>(read());
    } catch (const value_error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
    }
  };
  attempt([&] { return expression::parse({bytes, size}, names).evaluate(values); });
  attempt([&] { return name_template::parse({bytes, size}, names).text(values); });
  return 0;
}
