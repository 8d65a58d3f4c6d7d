#include "script/language/recipe_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "script/language/values.hpp"

namespace vramledger {
namespace {

// Any two points fit a line, so a third is needed to confirm a formula.
constexpr std::int64_t fewest_values = 3;
constexpr std::int64_t largest_value = std::int64_t{1} << 40;

// Only "{name}" of a param is replaced: arguments have braces of their own.
std::string read_word(const json_node& node, const param_values& params) {
  std::string word = node.text();
  if (word.find('\0') != std::string::npos) node.fail("the text holds a NUL", "Remove it");
  return with_values(std::move(word), params);
}

std::vector<suppression> read_suppressions(const json_node& list) {
  std::vector<suppression> read;
  for (const json_node& item : list.items()) {
    if (!item.is_object()) {
      read.push_back(suppression::parse(item.text()));
      continue;
    }
    item.allow_keys(spellings("range", "library", "function", "line"));
    for (const auto& [kind, pattern] : item.members())
      read.push_back({*named<suppression::target>(kind), pattern.text()});
  }
  return read;
}

std::vector<json_node> one_or_more(const json_node& keys, const std::string& key) {
  const auto node = keys.find(key);
  if (!node) return {};
  return node->is_list() ? node->items() : std::vector{*node};
}

step_choice read_step_keys(const json_node& keys) {
  step_choice step;
  if (const auto range = keys.find("step_range")) step.range = range->text();
  if (const auto kernel = keys.find("step_kernel")) step.kernel = kernel->text();
  if (const auto none = keys.find("no_step")) step.none = none->boolean();
  if (step.choices() > 1) {
    keys.fail(R"("step_range", "step_kernel" and "no_step" each say what the step is)",
              "Keep one of them");
  }
  return step;
}

std::optional<server_load> read_server_keys(const json_node& keys, const param_values& params) {
  const auto load = keys.find("load");
  const auto ready = keys.find("ready");
  if (!load && ready)
    ready->fail("this says when to start a load, and there is none", R"(Add "load")");
  if (!load) return std::nullopt;
  if (load->text().empty()) load->fail("the command is empty", "Give one that sends requests");
  return server_load{read_word(*load, params), ready ? read_word(*ready, params) : ""};
}

std::int64_t parse_value(const std::string& text) {
  return as_count(parse_constant(text), largest_value);
}

void parse_range(param_choice& choice, std::size_t dots) {
  const std::vector<std::string> end = split(choice.text.substr(dots + 2), ':');
  choice.least = parse_value(choice.text.substr(0, dots));
  choice.stride = end.size() > 1 ? parse_value(end[1]) : 1;
  const std::int64_t most = parse_value(end.empty() ? "" : end[0]);
  if (end.size() > 2 || choice.stride == 0 || most < choice.least)
    throw value_error("this is no range", "Write LEAST..MOST, or LEAST..MOST:STRIDE");
  choice.most = most - (most - choice.least) % choice.stride;
}

void parse_list(param_choice& choice) {
  std::set<std::int64_t> values;
  for (const std::string& each : split(choice.text, ',')) values.insert(parse_value(each));
  if (values.empty() || values.size() > limits::listed_sizes) {
    throw value_error(fmt::format("a list takes up to {} sizes", limits::listed_sizes),
                      "Give a range such as 64..512");
  }
  choice.listed.assign(values.begin(), values.end());
  choice.least = choice.listed.front();
  choice.most = choice.listed.back();
}

// The file has one list for each param, and item i of each list belongs to run i.
std::vector<param_values> read_recorded_sizes(const json_node& recorded) {
  std::vector<param_values> runs;
  const auto columns = recorded.find("sizes");
  if (!columns) return {{}};
  for (const auto& [name, column] : columns->members()) {
    const std::vector<json_node> values = column.items();
    if (runs.empty()) runs.resize(values.size());
    if (values.empty() || values.size() != runs.size())
      column.fail("the params have no sizes, or not equally many", "Record the case again");
    for (std::size_t run = 0; run < runs.size(); ++run) runs[run][name] = values[run].integer();
  }
  return runs.empty() ? std::vector<param_values>(1) : runs;
}

}  // namespace

std::string with_values(std::string text, const param_values& size) {
  for (const auto& [name, value] : size) text = fill_slot(std::move(text), name, value);
  return text;
}

std::int64_t count_of_values(const param_choice& param) {
  return param.listed.empty() ? (param.most - param.least) / param.stride + 1
                              : std::ssize(param.listed);
}

program read_program(const json_node& keys, const std::filesystem::path& file,
                     const param_values& params) {
  program watched;
  const json_node command = keys.at("command");
  if (command.is_text())
    command.fail("the command is one text",
                 "Write it as a list: [\"./solver\", \"--steps\", \"40\"]");
  for (const json_node& word : command.items()) watched.command.push_back(read_word(word, params));
  if (watched.command.empty()) command.fail("the command is empty", "Name a program");
  if (const auto variables = keys.find("env")) {
    for (const auto& [name, value] : variables->members()) {
      if (name.empty() || name.find('=') != std::string::npos)
        value.fail("no variable can have this name", "Leave out any \"=\"");
      watched.environment[name] = read_word(value, params);
    }
  }
  watched.folder =
      file.parent_path() / (keys.find("cwd") ? read_word(keys.at("cwd"), params) : ".");
  watched.step = read_step_keys(keys);
  for (const json_node& glob : one_or_more(keys, "wrapper"))
    watched.wrappers.push_back(glob.text());
  for (const json_node& input : one_or_more(keys, "input"))
    watched.inputs.push_back(read_word(input, params));
  for (const json_node& pool : one_or_more(keys, "opaque_pool"))
    watched.opaque_pools.push_back(placed(pool.place(), [&] { return as_pool_name(pool.text()); }));
  for (const json_node& glob : one_or_more(keys, "ignore_argument"))
    watched.ignored_arguments.push_back(glob.text());
  if (const auto list = keys.find("suppress")) watched.suppressions = read_suppressions(*list);
  for (const json_node& owner : one_or_more(keys, "elastic"))
    watched.elastic.push_back(suppression::parse(owner.text()));
  watched.server = read_server_keys(keys, params);
  return watched;
}

param_choice parse_param_choice(const std::string& name, const std::string& text) {
  require_param_name(name);
  if (name == "steps") {
    throw value_error("\"steps\" is the case's own count of steps",
                      "Give the param another name, or leave it out if it sizes nothing");
  }
  param_choice choice{name, text};
  const std::size_t dots = text.find("..");
  dots == std::string::npos ? parse_list(choice) : parse_range(choice, dots);
  const std::int64_t values = count_of_values(choice);
  if (values >= fewest_values) return choice;
  throw value_error(
      fmt::format("too few sizes: {} cannot confirm any formula", count_of(values, "size")),
      "Give a range such as 64..512, or a list of six");
}

deck_template parse_template(const std::string& text) {
  const std::vector<std::string> paths = split(text, ':');
  if (paths.size() == 2 && !paths[0].empty() && !paths[1].empty()) return {paths[0], paths[1]};
  throw value_error(quote(text) + " is not two paths",
                    "Write FROM:TO, such as deck.template:deck.in");
}

recording_facts read_recording(const json_node& recorded, const std::filesystem::path& file) {
  recorded.allow_keys(spellings("command", "cwd", "env", "step_range", "step_kernel", "no_step",
                                "wrapper", "opaque_pool", "timeout", "template", "param", "sizes",
                                "device", "context", "outline", "limits", "checksum"));
  recording_facts facts{.sizes = read_recorded_sizes(recorded)};
  recipe& made_by = facts.made_by;
  made_by.watched = read_program(recorded, file, {});
  if (const auto timeout = recorded.find("timeout"))
    made_by.timeout_seconds = placed(timeout->place(), [&] { return as_timeout(timeout->real()); });
  for (const json_node& each : one_or_more(recorded, "template"))
    made_by.templates.push_back(placed(each.place(), [&] { return parse_template(each.text()); }));
  if (const auto params = recorded.find("param")) {
    for (const auto& member : params->members()) {
      made_by.params.push_back(placed(member.second.place(), [&] {
        return parse_param_choice(member.first, member.second.text());
      }));
    }
  }
  if (const auto device = recorded.find("device")) facts.device = device->text();
  if (const auto context = recorded.find("context")) facts.context = read_size(*context, {});
  if (const auto outline = recorded.find("outline")) facts.is_outline = outline->boolean();
  if (const auto limits = recorded.find("limits")) {
    for (const auto& [name, most] : limits->members()) facts.limits[name] = read_size(most, {});
  }
  if (const auto checksum = recorded.find("checksum")) static_cast<void>(checksum->text());
  return facts;
}

}  // namespace vramledger
