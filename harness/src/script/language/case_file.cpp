#include "script/language/case_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/base/limits.hpp"
#include "common/support/files.hpp"
#include "script/language/formula_list.hpp"
#include "script/language/recipe_reader.hpp"
#include "script/language/script_reader.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

constexpr auto script_keys = spellings("setup", "step", "teardown", "phases", "define", "shapes",
                                       "pool_allowance", "recorded", "fits");
constexpr auto program_keys =
    spellings("step_range", "step_kernel", "no_step", "env", "cwd", "suppress", "wrapper", "input",
              "opaque_pool", "ignore_argument", "load", "ready", "elastic");
constexpr auto keys_of_version_2 = spellings("ignore_argument", "load", "ready", "elastic");

// Params may use each other in any order, so each is worked out when first asked for.
class param_table {
 public:
  param_table(const json_node& root, param_values variant, std::vector<std::string> names)
      : nodes_(root.find("params")), values_(std::move(variant)) {
    names_.param = [this](std::string_view name) { return value_of(std::string(name)); };
    names_.param_names = std::move(names);
    for (const std::string& name : names_.param_names) value_of(name);
    // A default that this variant replaces must still be well formed.
    for (const std::string& name : names_.param_names) read_condition(nodes_->at(name), names_);
  }
  param_table(const param_table&) = delete;
  param_table& operator=(const param_table&) = delete;

  [[nodiscard]] const symbol_table& names() const { return names_; }
  [[nodiscard]] const param_values& values() const { return values_; }
  void add_default(const std::string& name, std::int64_t value) {
    values_.try_emplace(name, value);
  }

 private:
  std::optional<std::int64_t> value_of(const std::string& name) {
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    const std::optional<json_node> node = nodes_ ? nodes_->find(name) : std::nullopt;
    if (!node) return std::nullopt;
    if (!pending_.insert(name).second) node->fail("the param depends on itself", "Break the cycle");
    if (std::ssize(pending_) > limits::nesting) {
      node->fail(fmt::format("params are nested deeper than {} levels", limits::nesting),
                 "Shorten the chain");
    }
    // Evaluate the params that this one uses first. Otherwise parsers would nest, and could
    // overflow the stack.
    for (const std::string& used :
         node->is_text() ? words_of(node->text()) : std::vector<std::string>{})
      value_of(used);
    const std::int64_t value = read_param(*node, names_);
    pending_.erase(name);
    return values_[name] = value;
  }

  static std::vector<std::string> words_of(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
    return split(text, ' ');
  }

  std::optional<json_node> nodes_;
  param_values values_;
  std::set<std::string> pending_;
  symbol_table names_;
};

expectation read_expectation(const json_node& node) {
  node.allow_keys(spellings("check", "gauge", "range", "against"));
  expectation expected{node.at("check").choice<check>()};
  if (expected.raised == check::expect)
    node.at("check").fail("\"expect\" is not a check", "Name the check that must fail");
  if (expected.raised == check::stale)
    node.at("check").fail("a stale case cannot be planted", "Name another check");
  if (const auto measure = node.find("gauge")) expected.measure = measure->choice<gauge>();
  if (const auto range = node.find("range")) expected.range = range->text();
  if (const auto against = node.find("against")) expected.against = against->text();
  return expected;
}

void read_counted(const json_node& node, const symbol_table& names, rules& asked) {
  std::int64_t sum = 0;
  if (!node.is_object()) {
    sum = read_size(node, names);
  } else {
    for (const auto& [name, term] : node.members()) {
      const std::int64_t bytes = read_size(term, names);
      asked.counted_terms[name] = static_cast<double>(bytes);
      sum = placed(node.place(), [&] { return as_size(sum + bytes); });
    }
  }
  asked.counted = static_cast<double>(sum);
}

tolerance read_tolerance(const json_node& node, const symbol_table& names) {
  if (!node.is_text())
    return {tolerance::unit::absolute, static_cast<double>(read_size(node, names))};
  return placed(node.place(), [&] { return parse_tolerance(node.text(), names); });
}

rules read_rules(const json_node& root, const symbol_table& names) {
  rules asked;
  if (const auto counted = root.find("counted")) read_counted(*counted, names, asked);
  if (const auto moment = root.find("counted_at"))
    asked.counted_at = moment->choice<counted_moment>();
  if (const auto budget = root.find("budget"))
    asked.budget = static_cast<double>(read_size(*budget, names));
  if (const auto expected = root.find("expect")) asked.expected = read_expectation(*expected);
  if (const auto tolerances = root.find("tolerance")) {
    for (const auto& [name, node] : tolerances->members())
      asked.tolerances[node.as_choice<gauge>(name)] = read_tolerance(node, names);
  }
  return asked;
}

std::optional<std::int64_t> read_steps(const json_node& root, const std::string& key,
                                       const symbol_table& names, std::int64_t most) {
  const auto node = root.find(key);
  if (!node) return std::nullopt;
  return placed(node->place(), [&] { return as_count(read_constant(*node, names), most); });
}

void require_param(const json_node& node, const std::string& name, const symbol_table& names) {
  if (std::ranges::count(names.param_names, name) > 0) return;
  node.fail("undefined name " + quote(name), "Name one of the case's \"params\"");
}

fit_question read_fits(const json_node& node, const symbol_table& names) {
  node.allow_keys(spellings("param", "memory", "margin", "card"));
  fit_question request{node.at("param").text()};
  require_param(node.at("param"), request.param, names);
  if (const auto memory = node.find("memory")) request.memory = read_size(*memory, names);
  if (const auto margin = node.find("margin")) request.margin = read_tolerance(*margin, names);
  if (const auto card = node.find("card")) request.card = card->text();
  return request;
}

void read_sizing_keys(const json_node& root, const symbol_table& names, case_spec& spec) {
  if (const auto recorded = root.find("recorded")) {
    spec.recorded = read_recording(*recorded, spec.file());
    for (const auto& [name, value] : spec.recorded->sizes.back())
      require_param(recorded->at("sizes"), name, names);
  }
  if (const auto fits = root.find("fits")) spec.fits = read_fits(*fits, names);
  if (spec.recorded || spec.fits || spec.operations->has_approximate_sizes)
    spec.sizes = list_formulas(root, spec);
}

script read_steps_and_script(const json_node& root, param_table& params,
                             std::optional<std::int64_t> given_steps) {
  const std::int64_t steps = given_steps.value_or(
      read_steps(root, "steps", params.names(), limits::operations).value_or(default_steps));
  const auto warmup = read_steps(root, "warmup", params.names(), limits::operations);
  params.add_default("steps", steps);
  script read = read_script(root, params.names());
  read.steps = read.step.body ? steps : 0;
  read.warmup = warmup;
  return read;
}

}  // namespace

const std::vector<std::string_view>& case_keys() {
  static const auto keys = [] {
    std::vector<std::string_view> all{"$schema", "version", "name",       "description", "params",
                                      "sweep",   "counted", "counted_at", "steps",       "warmup",
                                      "command", "budget",  "tolerance",  "timeout",     "expect"};
    all.insert(all.end(), script_keys.begin(), script_keys.end());
    all.insert(all.end(), program_keys.begin(), program_keys.end());
    return all;
  }();
  return keys;
}

case_file::case_file(case_source source)
    : source_(std::make_shared<case_source>(std::move(source))),
      root_(json_node::parse(source_->text, source_->file)) {
  if (root_.find("version")) root_.require_version();
  root_.allow_keys(case_keys());
  if (const auto schema = root_.find("$schema")) static_cast<void>(schema->text());
  const bool is_program = root_.find("command").has_value();
  for (const std::string_view key :
       is_program ? std::span<const std::string_view>(script_keys) : program_keys) {
    if (const auto node = root_.find(std::string(key))) {
      node->fail(fmt::format("{} is for {}", quote(key),
                             is_program ? "scripts, but this case has a \"command\""
                                        : "programs, but this case has no \"command\""),
                 "Make the case one or the other");
    }
  }
  for (const std::string_view key : keys_of_version_2) {
    const auto node = root_.find(std::string(key));
    if (node && root_.find("version") && root_.at("version").integer() < 2)
      node->fail("this key is of format version 2", "Write \"version\": 2");
  }
  const auto name = root_.find("name");
  name_ = name ? name->text() : std::filesystem::path(source_->file).stem().string();
  name_ = placed(name.value_or(root_).place(), [&] { return as_case_name(name_); });

  std::set<std::string> names;
  for (const char* key : {"params", "sweep"}) {
    if (!root_.find(key)) continue;
    for (const auto& [param, node] : root_.at(key).members()) {
      placed(node.place(), [&name = param] { require_param_name(name); });
      if (std::string_view(key) == "sweep" && !names.contains(param)) {
        node.fail("undefined name " + quote(param), "Sweep one of the case's \"params\"");
      }
      names.insert(param);
    }
  }
  param_names_.assign(names.begin(), names.end());
}

case_file case_file::load(const std::filesystem::path& file) {
  return case_file({file, read_file(file, limits::case_file_bytes)});
}

bool case_file::has_param(const std::string& name) const {
  return std::ranges::binary_search(param_names_, name);
}

std::vector<param_values> case_file::variants(const param_values& settings) const {
  std::vector<param_values> all(1);
  for (const auto& [name, value] : settings) {
    if (has_param(name)) all[0][name] = value;
  }
  const auto sweep = root_.find("sweep");
  if (!sweep) return all;
  for (const auto& [name, list] : sweep->members()) {
    if (settings.contains(name)) continue;
    const std::vector<json_node> items = list.items();
    if (items.empty()) list.fail("the sweep has no values", "List at least one");
    const std::size_t count = all.size() * items.size();
    if (count > limits::sweep_cases || count * source_->text.size() > limits::sweep_bytes) {
      sweep->fail(fmt::format("the sweep is past the limit of {} cases, or of {} in all",
                              limits::sweep_cases, format_bytes(std::int64_t{limits::sweep_bytes})),
                  "Sweep fewer values");
    }
    std::vector<param_values> crossed;
    for (const param_values& partial : all) {
      std::set<std::int64_t> seen;
      for (const json_node& item : items) {
        const std::int64_t value = crossed.emplace_back(partial)[name] = read_param(item, {});
        if (!seen.insert(value).second) item.fail("the value is repeated", "List it once");
      }
    }
    all = std::move(crossed);
  }
  return all;
}

std::string case_file::name_of_variant(const param_values& variant) const {
  std::vector<std::string> parts;
  for (const auto& [name, value] : variant) parts.push_back(fmt::format("{}={}", name, value));
  return variant.empty() ? name_ : name_ + "[" + join(parts, ",") + "]";
}

case_spec case_file::instantiate(const param_values& variant,
                                 std::optional<std::int64_t> steps) const {
  param_table params(root_, variant, param_names_);
  case_spec spec{.name = name_of_variant(variant),
                 .source = source_,
                 .variant = variant,
                 .asked = read_rules(root_, params.names())};
  if (const auto description = root_.find("description")) spec.description = description->text();
  if (const auto timeout = root_.find("timeout"))
    spec.timeout_seconds = read_timeout(*timeout, params.names());
  if (root_.find("command")) {
    spec.watched = read_program(root_, source_->file, params.values());
    spec.watched->least_steps = read_steps(root_, "steps", params.names(), limits::bytes);
    spec.watched->warmup = read_steps(root_, "warmup", params.names(), limits::bytes);
    return spec;
  }
  auto read = std::make_shared<script>(read_steps_and_script(root_, params, steps));
  if (!read->setup.body && !read->step.body && !read->teardown.body) {
    root_.fail("the case has nothing to run",
               "Give it \"setup\", \"step\" or \"teardown\", or a \"command\"");
  }
  spec.operations = std::move(read);
  read_sizing_keys(root_, params.names(), spec);
  return spec;
}

}  // namespace vramledger
