#pragma once

#include <filesystem>

#include "common/data/case_spec.hpp"
#include "common/support/json.hpp"

namespace vramledger {

inline constexpr std::int64_t default_steps = 40;

// A parsed case file. A sweep makes several cases of it, called variants. Bad input throws
// input_error.
class case_file {
 public:
  explicit case_file(case_source source);
  static case_file load(const std::filesystem::path& file);

  [[nodiscard]] const std::string& path() const { return source_->file; }
  [[nodiscard]] const std::vector<std::string>& param_names() const { return param_names_; }
  [[nodiscard]] bool has_param(const std::string& name) const;

  // The sweep's combinations of params. `settings` overrides params, and any that the file lacks
  // are ignored.
  [[nodiscard]] std::vector<param_values> variants(const param_values& settings) const;
  [[nodiscard]] std::string name_of_variant(const param_values& variant) const;
  // Makes the case of one variant. `steps` replaces a script's count of steps.
  [[nodiscard]] case_spec instantiate(const param_values& variant,
                                      std::optional<std::int64_t> steps = {}) const;

 private:
  std::shared_ptr<const case_source> source_;
  json_node root_;
  std::string name_;
  std::vector<std::string> param_names_;
};

const std::vector<std::string_view>& case_keys();

}  // namespace vramledger
