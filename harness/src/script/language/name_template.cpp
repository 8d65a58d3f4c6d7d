#include "script/language/name_template.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/limits.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

void require_short(const std::string& name) {
  if (name.size() <= limits::name_bytes) return;
  throw value_error(
      fmt::format("the name is longer than the limit of {} bytes", limits::name_bytes),
      "Shorten it");
}

}  // namespace

name_template name_template::parse(const std::string& text, const symbol_table& names) {
  if (text.empty()) throw value_error("the name is empty", "Give it a name");
  require_short(text);
  name_template parsed;
  if (std::ranges::find(names.variables, text) != names.variables.end()) {
    parsed.param_slot_ = expression::parse(text, names).lone_variable();
  }
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool doubled = (text[at] == '{' || text[at] == '}') && text[at + 1] == text[at];
    if (doubled || text[at] != '{') {
      (parsed.parts_.empty() ? parsed.prefix_ : parsed.parts_.back().suffix) += text[at];
      if (doubled) ++at;
      continue;
    }
    const std::size_t close = text.find('}', at);
    if (close == std::string::npos) {
      throw value_error("a \"{\" is not closed in " + quote(text),
                        "Close it, or write \"{{\" for a brace");
    }
    parsed.parts_.push_back({.value = expression::parse(text.substr(at + 1, close - at - 1), names),
                             .source = text.substr(at, close - at + 1)});
    at = close;
  }
  return parsed;
}

std::string name_template::render(const bindings& values, form wanted) const {
  const bool as_label = wanted == form::label;
  const auto name_in = [&](const argument& passed) {
    return as_label ? passed.label : passed.name;
  };
  if (param_slot_) {
    const argument& passed = values.slots[values.base + *param_slot_];
    if (!passed.name.empty()) return name_in(passed);
  }
  std::string name = prefix_;
  for (const part& each : parts_) {
    const std::optional<std::size_t> slot = each.value.lone_variable();
    if (slot && !values.slots[values.base + *slot].value) {
      name += name_in(values.slots[values.base + *slot]);
    } else {
      name += as_label && !each.value.constant() ? each.source
                                                 : std::to_string(each.value.evaluate(values));
    }
    name += each.suffix;
    require_short(name);
  }
  return name;
}

}  // namespace vramledger
