#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/base/names.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

// Parses JSON files with errors that name the place, and prints JSON for people to read.

namespace vramledger {

using json = nlohmann::json;

// The version that baselines and results are written in, and the newest that a case file may have.
inline constexpr int format_version = 2;
// The version of the formats that have never changed: listings, model profiles, and most case
// files.
inline constexpr int first_format_version = 1;

// A value in a JSON file, with its file and path, such as "heat.json: step[2].bytes", for error
// messages.
class json_node {
 public:
  // Takes comments, trailing commas and a BOM. Refuses repeated keys, conflict markers and deep
  // nesting.
  static json_node parse(std::string_view text, const std::string& file);

  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(const std::string& problem, const std::string& remedy) const;
  // Replaces the remedy for wrong types and missing keys, in files that people don't edit.
  void set_remedy(const std::string& remedy);
  void require_version() const;

  [[nodiscard]] const json& value() const { return *value_; }
  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_boolean() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_object() const;

  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] double real() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] std::vector<json_node> items() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::vector<std::pair<std::string, json_node>> members() const;

  [[nodiscard]] std::optional<json_node> find(const std::string& key) const;
  [[nodiscard]] json_node at(const std::string& key) const;
  void allow_keys(std::span<const std::string_view> keys) const;

  template <class Enum>
  [[nodiscard]] Enum choice() const {
    return as_choice<Enum>(text());
  }

  // Parses a word other than the value, such as its key, and reports an error at this node.
  template <class Enum>
  [[nodiscard]] Enum as_choice(const std::string& word) const {
    try {
      return parse_choice<Enum>(word);
    } catch (const value_error& error) {
      throw error.at(place());
    }
  }

 private:
  struct document;
  json_node(std::shared_ptr<document> owner, const json& value, std::string path);
  void require(bool holds, std::string_view expected) const;
  [[nodiscard]] json_node member(const std::string& key, const json& value) const;

  std::shared_ptr<document> document_;
  const json* value_;
  std::string path_;
};

// Replaces each trailing comma with a blank, so that errors keep their positions.
std::string without_trailing_commas(std::string text);

// Sorted keys, and one line for each innermost object or list, so that diffs read well.
std::string dump_json(const json& value);

}  // namespace vramledger
