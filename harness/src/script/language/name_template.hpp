#pragma once

#include "common/expression/expression.hpp"

namespace vramledger {

// A name in a script. It may hold expressions, as "cache{step % 4}" does, or be the param of a
// define, which then gives the name.
class name_template {
 public:
  name_template() = default;

  static name_template parse(const std::string& text, const symbol_table& names);

  [[nodiscard]] std::string text(const bindings& values) const {
    return render(values, form::text);
  }
  // The name with its expressions not filled in, so that cache0 to cache3 share the label
  // "cache{step % 4}".
  [[nodiscard]] std::string label(const bindings& values) const {
    return render(values, form::label);
  }
  [[nodiscard]] bool is_fixed() const { return parts_.empty(); }

 private:
  enum class form { text, label };
  struct part {
    expression value;
    std::string source;
    std::string suffix;
  };

  [[nodiscard]] std::string render(const bindings& values, form wanted) const;

  std::string prefix_;
  std::vector<part> parts_;
  std::optional<std::size_t> param_slot_;
};

}  // namespace vramledger
