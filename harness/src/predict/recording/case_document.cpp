#include "predict/recording/case_document.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/hash.hpp"
#include "common/support/files.hpp"
#include "predict/recording/draft_text.hpp"
#include "predict/recording/driver_overhead.hpp"
#include "script/language/script.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr std::array recorded_keys{"define", "setup", "step", "teardown"};

// "counted" belongs to the recording only if the program reported it.
enum class checksum_covers : std::uint8_t { script_alone, script_and_counted };

// It covers what the keys mean and not their layout, so that a formatter may change that.
std::string checksum_of(const json_object_text& root, checksum_covers covered) {
  std::vector<std::string> keys(recorded_keys.begin(), recorded_keys.end());
  if (covered == checksum_covers::script_and_counted) keys.emplace_back("counted");
  std::uint64_t hash = stable_hash("");
  for (const std::string& key : keys) {
    hash = stable_hash(canonical_json(root.value_of(key).value_or("null")), hash);
    if (root.has_comment_in(key)) hash = stable_hash("comment", hash);
  }
  return fmt::format("{:016x}", hash);
}

std::string list_json(std::vector<std::string> texts) {
  std::ranges::transform(texts, texts.begin(), json_text);
  return "[" + join(texts, ", ") + "]";
}

std::string size_json(std::int64_t bytes) {
  return bytes % mib == 0 ? fmt::format("{} MiB", bytes / mib) : std::to_string(bytes);
}

std::string folder_from(const fs::path& case_file, const std::string& folder) {
  return fs::proximate(fs::absolute(folder.empty() ? "." : folder),
                       fs::absolute(case_file).parent_path());
}

// An empty value is a key that must not be there.
member_list recipe_keys_of(const recipe& made_by, const fs::path& file) {
  const program& watched = made_by.watched;
  const auto text = [](const std::string& value) { return value.empty() ? "" : json_text(value); };
  const auto list = [](const std::vector<std::string>& values) {
    return values.empty() ? "" : list_json(values);
  };
  const auto object = [](const member_list& members) {
    return members.empty() ? "" : object_json(members);
  };
  member_list variables;
  for (const auto& [name, value] : watched.environment)
    variables.emplace_back(name, json_text(value));
  member_list params;
  for (const param_choice& param : made_by.params)
    params.emplace_back(param.name, json_text(param.text));
  std::vector<std::string> templates;
  templates.reserve(made_by.templates.size());
  for (const auto& [from, to] : made_by.templates)
    templates.push_back(fmt::format("{}:{}", from, to));
  return {{"command", list(watched.command)},
          {"cwd", text(folder_from(file, watched.folder))},
          {"env", object(variables)},
          {"template", list(templates)},
          {"step_range", text(watched.step.range)},
          {"step_kernel", text(watched.step.kernel)},
          {"no_step", watched.step.none ? "true" : ""},
          {"wrapper", list(watched.wrappers)},
          {"opaque_pool", list(watched.opaque_pools)},
          {"timeout", made_by.timeout_seconds ? fmt::format("{}", *made_by.timeout_seconds) : ""},
          {"param", object(params)}};
}

std::string sizes_json(const std::vector<param_values>& sizes) {
  member_list columns;
  for (const auto& [name, last] : sizes.back()) {
    std::vector<std::string> values;
    values.reserve(sizes.size());
    for (const param_values& size : sizes) values.push_back(std::to_string(size.at(name)));
    columns.emplace_back(name, "[" + join(values, ", ") + "]");
  }
  return columns.empty() ? "" : object_json(columns);
}

std::string limits_json(const figure_limits& limits) {
  member_list members;
  for (const auto& [name, most] : limits) members.emplace_back(name, std::to_string(most));
  return members.empty() ? "" : object_json(members, 2);
}

// A file that uses newer features says so, so that an older release asks for an upgrade and does
// not report an unknown word.
bool needs_version_2(const recording& made) {
  bool has_new_function = false;
  const auto look_at = [&](const std::string& formula) {
    has_new_function = has_new_function || formula.find("round_up_pow2(") != std::string::npos;
  };
  each_op(made.script, [&](const draft_op& op) { look_at(op.amount.text); });
  for (const auto& [name, formula] : made.script.counted) look_at(formula);
  return has_new_function || !made.facts.limits.empty();
}

void set_or_erase(json_object_text& object, const std::string& key, const std::string& value) {
  value.empty() ? object.erase(key) : object.set(key, value);
}

// Keeps the earlier value if the new one is within the noise, so that the file does not change.
std::int64_t unless_noise(std::int64_t now, std::optional<std::int64_t> before) {
  return before && std::abs(now - *before) <= driver_noise ? *before : now;
}

std::string with_line_ends(const std::string& text, const char* line_end) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    if (line.ends_with('\r')) line.pop_back();
  }
  return join(lines, line_end);
}

}  // namespace

case_document case_document::load(const fs::path& file, bool may_lose_edits) {
  case_document loaded(file);
  std::error_code missing;
  if (!fs::exists(file, missing)) return loaded;
  const std::string text = read_file(file, limits::case_file_bytes);
  if (text.empty()) return loaded;
  try {
    loaded.earlier_ = case_file({file, text}).instantiate({});
  } catch (const input_error& error) {
    if (may_lose_edits) return loaded;
    throw input_error(
        fmt::format("{} Recording would lose that file: mend it, name another, or give --force.",
                    error.what()));
  }
  if (loaded.earlier_->watched || !loaded.earlier_->recorded) {
    if (may_lose_edits) return case_document(file);
    throw input_error(file, "this case was not recorded, and would be lost",
                      "Name another file, or give --force");
  }
  loaded.has_crlf_ = text.find("\r\n") != std::string::npos;
  loaded.text_ = json_object_text(with_line_ends(text, "\n"));
  const auto stored = json_object_text(*loaded.text_.value_of("recorded")).value_of("checksum");
  if (stored == json_text(checksum_of(loaded.text_, checksum_covers::script_and_counted)))
    return loaded;
  loaded.has_users_counted_ = loaded.text_.value_of("counted").has_value();
  if (stored == json_text(checksum_of(loaded.text_, checksum_covers::script_alone))) return loaded;
  if (!may_lose_edits) {
    throw input_error(
        file, "its script has been edited since it was recorded, and the edits would be lost",
        "Record into another file with --output and carry them over, or give --force");
  }
  loaded.has_users_counted_ = false;
  return loaded;
}

// A line added to the program would otherwise change the case's line of each array below it.
void case_document::keep_earlier_lines(script_draft& script) const {
  const auto key_of = [](const std::string& name, const std::string& source) {
    return std::pair(name, source.substr(0, source.rfind(':')));
  };
  std::multimap<std::pair<std::string, std::string>, const array_formula*> unclaimed;
  for (const array_formula& each : earlier_->sizes->formulas)
    unclaimed.emplace(key_of(each.name, each.source), &each);
  each_op(script, [&](draft_op& op) {
    for (auto [each, end] = unclaimed.equal_range(key_of(op.name, op.source)); each != end;
         ++each) {
      const std::string& bytes = each->second->bytes;
      // In a loop, the listed formula has the count in front.
      const bool is_same = bytes == op.amount.text ||
                           (op.is_another && bytes.find(op.amount.text) != std::string::npos);
      if (op.what != draft_op::verb::alloc || !is_same) continue;
      op.source = unclaimed.extract(each).mapped()->source;
      return;
    }
  });
}

void case_document::add_overhead(recording& made) const {
  const auto before =
      earlier_ ? std::optional(driver_overhead_of(*earlier_->operations)) : std::nullopt;
  const std::int64_t bytes =
      made.overhead ? unless_noise(*made.overhead, before) : before.value_or(0);
  if (bytes > 0)
    made.script.setup.insert(made.script.setup.begin(),
                             {.what = draft_op::verb::overhead, .amount = {size_json(bytes)}});
}

// These keys are the user's once they have a value.
void case_document::set_first_values(json_object_text& root, const recording& made) const {
  json_object_text params(root.value_of("params").value_or("{}"));
  for (const auto& [name, value] : made.facts.sizes.back()) {
    if (!params.value_of(name)) params.set(name, std::to_string(value));
  }
  if (!made.facts.sizes.back().empty()) root.set("params", params.text());
  // The warm-up and each of the three windows of the growth rule then hold a rare step.
  const std::int64_t steps =
      earlier_ && earlier_->operations->steps > 0 ? earlier_->operations->steps : default_steps;
  if (steps < 4 * made.script.iterations_needed)
    root.set("steps", std::to_string(4 * made.script.iterations_needed));
  if (made.pool_allowance > 0 && !root.value_of("pool_allowance"))
    root.set("pool_allowance", json_text(fmt::format("{:g}%", 100 * made.pool_allowance)));
}

std::string case_document::recorded_key(const recording& made, const std::string& checksum) const {
  member_list members = recipe_keys_of(made.facts.made_by, file_);
  const std::int64_t context = unless_noise(
      made.facts.context, earlier_ ? std::optional(earlier_->recorded->context) : std::nullopt);
  members.insert(members.end(),
                 {{"sizes", sizes_json(made.facts.sizes)},
                  {"device", made.facts.device.empty() ? "" : json_text(made.facts.device)},
                  {"context", context > 0 ? expression_json(size_json(context)) : ""},
                  {"outline", made.facts.is_outline ? "true" : ""},
                  {"limits", limits_json(made.facts.limits)},
                  {"checksum", json_text(checksum)}});
  json_object_text recorded(text_.value_of("recorded").value_or(object_json({members.front()}, 1)));
  for (const auto& [key, value] : members) set_or_erase(recorded, key, value);
  return recorded.text();
}

std::string case_document::with(recording made, const writing_options& options) const {
  if (earlier_ && !options.renumbers) keep_earlier_lines(made.script);
  add_overhead(made);
  json_object_text root = text_;
  if (needs_version_2(made)) root.set("version", "2");
  if (!options.name.empty()) root.set("name", json_text(options.name));
  set_first_values(root, made);
  root.set("recorded", recorded_key(made, ""));  // so that it stands above the script
  if (!has_users_counted_) {
    member_list terms;
    for (const auto& [name, formula] : made.script.counted)
      terms.emplace_back(name, expression_json(formula));
    set_or_erase(root, "counted", terms.empty() ? "" : object_json(terms, 1));
  }
  const member_list script = script_keys_of(made.script);
  for (const char* key : recorded_keys) {
    const auto value = std::ranges::find(script, key, &member_list::value_type::first);
    // Drops the comment; only --force gets here.
    if (root.has_comment_in(key)) root.set(key, "null");
    set_or_erase(root, key, value == script.end() ? "" : value->second);
  }
  const checksum_covers covered = has_users_counted_ || made.script.counted.empty()
                                      ? checksum_covers::script_alone
                                      : checksum_covers::script_and_counted;
  root.set("recorded", recorded_key(made, checksum_of(root, covered)));
  return has_crlf_ ? with_line_ends(root.text(), "\r\n") : root.text();
}

}  // namespace vramledger
