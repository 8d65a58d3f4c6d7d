#pragma once

#include "common/expression/expression.hpp"

namespace vramledger {

// A name that may hold expressions, "cache{step % 4}", or be a define's param that carries one.
class name_template {
 public:
  name_template() = default;

  static name_template parse(const std::string& text, const scope& names);

  [[nodiscard]] std::string text(const bindings& values) const { return render(values, false); }
  // With the numbers left as their expressions, so that a family of arrays has one label.
  [[nodiscard]] std::string label(const bindings& values) const { return render(values, true); }
  [[nodiscard]] bool is_fixed() const { return parts_.empty(); }

 private:
  struct part {
    expression value;
    std::string source;
    std::string suffix;
  };

  [[nodiscard]] std::string render(const bindings& values, bool as_label) const;

  std::string prefix_;
  std::vector<part> parts_;
  std::optional<std::size_t> param_slot_;
};

}  // namespace vramledger
