#include "common/support/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "common/base/limits.hpp"
#include "common/support/json_tokens.hpp"

namespace vramledger {
namespace {

// A first pass that refuses repeated keys and deep nesting, which the library's parser accepts.
class strict_check final : public nlohmann::json_sax<json> {
 public:
  explicit strict_check(const std::string& file) : file_(file) {}

  bool null() override { return value(); }
  bool boolean(bool) override { return value(); }
  bool number_integer(number_integer_t) override { return value(); }
  bool number_unsigned(number_unsigned_t) override { return value(); }
  bool number_float(number_float_t, const string_t&) override { return value(); }
  bool string(string_t&) override { return value(); }
  bool binary(binary_t&) override { return value(); }
  bool start_object(std::size_t) override { return open({.is_list = false}); }
  bool start_array(std::size_t) override { return open({.is_list = true}); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    levels_.back().key = name;
    if (levels_.back().keys.insert(name).second) return true;
    throw input_error(place(), "the key " + quote(name) + " is repeated", "Keep one of the two");
  }

  bool parse_error(std::size_t, const std::string&, const json::exception& error) override {
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    throw input_error(
        file_, printable(message.substr(0, 300)),
        "Mend the JSON there (save it as UTF-8), or restore the file from version control");
  }

 private:
  struct level {
    bool is_list = false;
    std::size_t items = 0;
    std::string key;
    std::set<std::string> keys;
  };

  bool value() {
    if (!levels_.empty()) ++levels_.back().items;
    return true;
  }

  bool open(level inner) {
    if (std::ssize(levels_) == limits::nesting) {
      throw input_error(place(), fmt::format("nested deeper than {} levels", limits::nesting),
                        "Flatten it");
    }
    value();
    levels_.push_back(std::move(inner));
    return true;
  }

  bool close() {
    levels_.pop_back();
    return true;
  }

  [[nodiscard]] std::string place() const {
    std::string path;
    for (const level& step : levels_) {
      if (path.size() > 120) return file_ + ": " + path + "...";
      if (step.is_list) {
        path += fmt::format("[{}]", std::max<std::size_t>(step.items, 1) - 1);
      } else {
        path += (path.empty() ? "" : ".") + step.key.substr(0, 120);
      }
    }
    return file_ + ": " + path;
  }

  const std::string& file_;
  std::vector<level> levels_;
};

void refuse_conflict_markers(std::string_view text, const std::string& file) {
  const std::size_t marker = text.starts_with("<<<<<<<") ? 0 : text.find("\n<<<<<<<");
  if (marker == std::string_view::npos) return;
  const auto line = 1 + std::ranges::count(text.substr(0, marker + 1), '\n');
  throw input_error(fmt::format("{}: line {}", file, line), "holds merge-conflict markers",
                    "Resolve the conflict; for a baseline, take either side whole "
                    "(git checkout --ours FILE) and run vramledger update again");
}

void write_json(const json& value, int depth, std::string& text) {
  const auto flat = [](const json& part) {
    return part.dump(-1, ' ', false, json::error_handler_t::replace);
  };
  if (!value.is_structured() || value.empty()) {
    text += flat(value);
    return;
  }
  const auto is_nested = [&](const json& part) {
    return part.is_object() || (part.is_array() && value.is_object());
  };
  const bool one_line = depth > 0 && std::none_of(value.begin(), value.end(), is_nested);
  const auto line_at = [&](int level) {
    return one_line ? "" : "\n" + std::string(2 * static_cast<std::size_t>(level), ' ');
  };
  text += value.is_object() ? '{' : '[';
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) text += one_line ? ", " : ",";
    text += line_at(depth + 1);
    if (value.is_object()) text += flat(item.key()) + ": ";
    write_json(*item, depth + 1, text);
  }
  text += line_at(depth) + (value.is_object() ? '}' : ']');
}

}  // namespace

struct json_node::document {  // NOLINT(bugprone-exception-escape): the library's destructor
  std::string file;
  std::string remedy;
  json root;
};

json_node::json_node(std::shared_ptr<document> owner, const json& value, std::string path)
    : document_(std::move(owner)), value_(&value), path_(std::move(path)) {}

json_node json_node::parse(std::string_view text, const std::string& file) {
  refuse_conflict_markers(text, file);
  // The library would take a NUL for the end of the file, and drop what follows.
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
    throw input_error(fmt::format("{}: byte {}", file, nul + 1), "holds a NUL byte",
                      "Save the file as UTF-8, or restore it from version control");
  }
  const std::string plain = without_trailing_commas(std::string(text));
  strict_check first_pass(file);
  json::sax_parse(plain, &first_pass, json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  auto owner = std::make_shared<document>();
  owner->file = file;
  owner->root = json::parse(plain, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  return {owner, owner->root, ""};
}

std::string json_node::place() const {
  return path_.empty() ? document_->file : document_->file + ": " + path_;
}

void json_node::fail(const std::string& problem, const std::string& remedy) const {
  throw input_error(place(), problem, remedy);
}

void json_node::set_remedy(const std::string& remedy) {
  document_->remedy = remedy;
}

void json_node::require(bool holds, std::string_view expected) const {
  if (holds) return;
  const std::string found = value_->is_number() ? value_->dump() : value_->type_name();
  fail(fmt::format("expected {}, found {}", expected, found),
       document_->remedy.empty() ? fmt::format("Write {} here", expected) : document_->remedy);
}

void json_node::require_version() const {
  const json_node version = at("version");
  if (version.integer() > format_version) {
    version.fail(fmt::format("format version {} is newer than this program's {}", version.integer(),
                             format_version),
                 "Upgrade vramledger");
  }
  if (version.integer() < 1) version.fail("no such format version", "Write \"version\": 1");
}

bool json_node::is_null() const {
  return value_->is_null();
}
bool json_node::is_boolean() const {
  return value_->is_boolean();
}
bool json_node::is_number() const {
  return value_->is_number();
}
bool json_node::is_text() const {
  return value_->is_string();
}
bool json_node::is_list() const {
  return value_->is_array();
}
bool json_node::is_object() const {
  return value_->is_object();
}

bool json_node::boolean() const {
  require(is_boolean(), "true or false");
  return value_->get<bool>();
}

std::int64_t json_node::integer() const {
  constexpr std::string_view expected = "a whole number that does not overflow 64 bits";
  if (value_->is_number_float()) {
    // 1e6 and 4096.0 are whole numbers as people write them; past 2^53 digits are already lost.
    const double number = value_->get<double>();
    require(std::abs(number) <= 0x1p53 && number == std::floor(number), expected);
    return static_cast<std::int64_t>(number);
  }
  constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
  require(value_->is_number_unsigned() ? value_->get<std::uint64_t>() <= largest : is_number(),
          expected);
  return value_->get<std::int64_t>();
}

double json_node::real() const {
  require(is_number(), "a number");
  return value_->get<double>();
}

const std::string& json_node::text() const {
  require(is_text(), "text in quotes");
  return value_->get_ref<const std::string&>();
}

std::vector<json_node> json_node::items() const {
  require(is_list(), "a list");
  std::vector<json_node> nodes;
  nodes.reserve(value_->size());
  for (const json& item : *value_) {
    nodes.push_back({document_, item, fmt::format("{}[{}]", path_, nodes.size())});
  }
  return nodes;
}

std::vector<std::string> json_node::texts() const {
  std::vector<std::string> words;
  for (const json_node& item : items()) words.push_back(item.text());
  return words;
}

json_node json_node::member(const std::string& key, const json& value) const {
  return {document_, value, (path_.empty() ? "" : path_ + ".") + key.substr(0, 120)};
}

std::vector<std::pair<std::string, json_node>> json_node::members() const {
  require(is_object(), "an object");
  std::vector<std::pair<std::string, json_node>> nodes;
  for (const auto& item : value_->items()) {
    nodes.emplace_back(item.key(), member(item.key(), item.value()));
  }
  return nodes;
}

std::optional<json_node> json_node::find(const std::string& key) const {
  require(is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return member(key, *found);
}

json_node json_node::at(const std::string& key) const {
  if (auto found = find(key)) return *std::move(found);
  fail("the key " + quote(key) + " is missing",
       document_->remedy.empty() ? "Add it" : document_->remedy);
}

void json_node::allow_keys(std::span<const std::string_view> keys) const {
  require(is_object(), "an object");
  for (const auto& item : value_->items()) {
    if (std::ranges::find(keys, item.key()) != keys.end()) continue;
    member(item.key(), item.value())
        .fail("unknown key " + quote(item.key()), suggest(item.key(), keys));
  }
}

std::string without_trailing_commas(std::string text) {
  std::size_t comma = std::string::npos;  // the latest token, if it is a comma after a value
  char before = '[';
  for (std::size_t at = next_json_token(text, 0); at < text.size();
       at = next_json_token(text, end_of_json_token(text, at))) {
    const char token = text[at];
    if ((token == ']' || token == '}') && comma != std::string::npos) text[comma] = ' ';
    comma = token == ',' && before != '[' && before != '{' ? at : std::string::npos;
    before = token;
  }
  return text;
}

std::string dump_json(const json& value) {
  std::string text;
  write_json(value, 0, text);
  return text + "\n";
}

}  // namespace vramledger
