#include "predict/recording/draft_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/support/json.hpp"

namespace vramledger {
namespace {

std::string on_lines(const std::vector<std::string>& items, int depth) {
  const std::string indent(2 * static_cast<std::size_t>(depth), ' ');
  return fmt::format("\n{0}  {1}\n{0}", indent, join(items, ",\n  " + indent));
}

// In a name of an array or a range, a lone brace would begin an expression.
std::string with_plain_braces(const std::string& name) {
  std::string escaped;
  for (const char letter : name) escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return escaped;
}

std::string operation_json(const draft_op& op, int depth) {
  using enum draft_op::verb;
  member_list members;
  const auto add_text = [&](const char* key, std::string_view text) {
    if (!text.empty()) members.emplace_back(key, json_text(std::string(text)));
  };
  add_text("op", name_of(op.what));
  add_text("name", op.what == call ? op.name : with_plain_braces(op.name));
  if (!op.amount.text.empty())
    members.emplace_back(op.what == repeat ? "times" : "bytes", expression_json(op.amount.text));
  add_text("as", op.counter);
  if (op.amount.error > 0) add_text("approximate", fmt::format("{:g}%", 100 * op.amount.error));
  if (op.kind != memory_kind::device) add_text("kind", name_of(op.kind));
  if (op.is_another) members.emplace_back("another", "true");
  if (op.which != which_blocks::newest) add_text("which", name_of(op.which));
  if (op.is_scoped) members.emplace_back("scoped", "true");
  add_text("if", op.condition);
  add_text("source", op.source);
  if (op.what == repeat || op.what == range) members.emplace_back("do", text_of(op.body, depth));
  return object_json(members);
}

}  // namespace

std::string json_text(const std::string& text) {
  return json(text).dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string expression_json(const std::string& expression) {
  return expression.find_first_not_of("0123456789") == std::string::npos ? expression
                                                                         : json_text(expression);
}

std::string object_json(const member_list& members, std::optional<int> depth) {
  std::vector<std::string> items;
  items.reserve(members.size());
  for (const auto& [key, value] : members) items.push_back(json_text(key) + ": " + value);
  return "{" + (depth ? on_lines(items, *depth) : join(items, ", ")) + "}";
}

std::string text_of(const draft_ops& ops, int depth) {
  std::vector<std::string> items;
  items.reserve(ops.size());
  for (const draft_op& op : ops) items.push_back(operation_json(op, depth + 1));
  return ops.empty() ? "[]" : "[" + on_lines(items, depth) + "]";
}

member_list script_keys_of(const script_draft& whole) {
  member_list keys;
  member_list defines;
  for (const auto& [name, body] : whole.defines)
    defines.emplace_back(name, object_json({{"do", text_of(body, 2)}}));
  if (!defines.empty()) keys.emplace_back("define", object_json(defines, 1));
  keys.emplace_back("setup", text_of(whole.setup, 1));
  if (whole.step) keys.emplace_back("step", text_of(*whole.step, 1));
  if (!whole.teardown.empty()) keys.emplace_back("teardown", text_of(whole.teardown, 1));
  return keys;
}

}  // namespace vramledger
