#include "script/language/script_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "common/base/limits.hpp"
#include "common/base/palette.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

enum class element : std::uint8_t { u8, i32, i64, f16, f32, f64, c64, c128 };
constexpr auto names_of(element) {
  return spellings("u8", "i32", "i64", "f16", "f32", "f64", "c64", "c128");
}
constexpr std::array<std::int64_t, 8> element_bytes{1, 4, 8, 2, 4, 8, 8, 16};

enum class map_mode : std::uint8_t { create, copyin };
constexpr auto names_of(map_mode) {
  return spellings("create", "copyin");
}

enum class unmap_mode : std::uint8_t { discard, copyout };
constexpr auto names_of(unmap_mode) {
  return spellings("delete", "copyout");
}

enum class color : std::uint8_t {
  blue,
  orange,
  green,
  red,
  purple,
  brown,
  pink,
  gray,
  olive,
  cyan,
  navy,
  yellow
};
constexpr auto names_of(color) {
  return spellings("blue", "orange", "green", "red", "purple", "brown", "pink", "gray", "olive",
                   "cyan", "navy", "yellow");
}

constexpr std::size_t most_dimensions = 32;

template <class Enum>
std::optional<Enum> optional_choice(const json_node& node, const std::string& key) {
  const auto found = node.find(key);
  return found ? std::optional(found->choice<Enum>()) : std::nullopt;
}

template <class Map>
std::vector<std::string_view> keys_of(const Map& map) {
  std::vector<std::string_view> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.emplace_back(key);
  return keys;
}

std::uint32_t read_color(const json_node& node) {
  const std::string& text = node.text();
  if (!text.starts_with('#'))
    return palette_color(static_cast<std::uint64_t>(node.choice<color>()));
  std::uint32_t rgb = 0;
  if (text.size() != 7 || std::from_chars(&text[1], &text[7], rgb, 16).ptr != &text[7]) {
    node.fail(quote(text) + " is not a colour", "Write \"#rrggbb\", or a name such as \"green\"");
  }
  return opaque | rgb;
}

std::string read_variable(const json_node& node) {
  if (is_identifier(node.text()) && node.text() != "step") return node.text();
  node.fail(quote(node.text()) + " cannot name a variable",
            "Use letters, digits and _, with no digit first, and not \"step\"");
}

bool is_set(const json_node& node, const std::string& key) {
  return node.find(key) && node.at(key).boolean();
}

// The program's line comes first, since that is where a recorded array must be fixed.
std::string place_of(const json_node& operation) {
  const auto source = operation.find("source");
  return source ? fmt::format("{}, {}", source->text(), operation.place()) : operation.place();
}

class reader {
 public:
  reader(const json_node& root, symbol_table globals) : root_(root), symbols_(std::move(globals)) {}

  script run() {
    script read;
    if (const auto shapes = root_.find("shapes")) {
      for (const auto& [name, shape] : shapes->members()) shapes_[name] = read_dimensions(shape);
    }
    if (const auto defines = root_.find("define")) read_defines(*defines, read);
    if (const auto phases = root_.find("phases"))
      phases->allow_keys(spellings("setup", "step", "teardown"));
    read.setup = read_phase("setup");
    read.step = read_phase("step");
    read.teardown = read_phase("teardown");
    if (const auto allowance = root_.find("pool_allowance"))
      read.pool_allowance = read_share(*allowance);
    read.has_approximate_sizes = has_approximate_sizes_;
    return read;
  }

 private:
  using action = decltype(operation::action);
  struct signature {
    std::size_t index = 0;
    std::vector<std::string> params;
  };

  void read_defines(const json_node& defines, script& read) {
    const auto members = defines.members();
    for (const auto& [name, define] : members) {
      define.allow_keys(spellings("params", "do"));
      signature declared{defines_.size()};
      for (const json_node& param :
           define.find("params") ? define.at("params").items() : std::vector<json_node>{}) {
        if (std::ssize(declared.params) == limits::nesting)
          param.fail("too many params", "Use at most 256");
        if (std::ranges::count(declared.params, param.text()) > 0)
          param.fail("the param is repeated", "Rename one");
        declared.params.push_back(read_variable(param));
      }
      defines_[name] = std::move(declared);
    }
    symbols_.has_step = true;
    for (const auto& [name, define] : members) {
      symbols_.variables = defines_[name].params;
      read.defines.push_back(read_operations(define.at("do")));
    }
    symbols_.variables.clear();
  }

  phase read_phase(const std::string& name) {
    phase read{.ranges = {name}};
    if (const auto renamed = root_.find("phases") ? root_.at("phases").find(name) : std::nullopt) {
      read.ranges = split(renamed->text(), '/');
      if (std::ranges::count(read.ranges, "") > 0)
        renamed->fail("a range's name is empty", "Write \"OUTER/INNER\"");
    }
    symbols_.has_step = name == "step";
    if (const auto body = root_.find(name)) read.body = read_operations(*body);
    return read;
  }

  operations read_operations(const json_node& list) {
    operations read;
    for (const json_node& node : list.items()) {
      const json_node verb = node.at("op");
      const auto known = operation_keys().find(verb.text());
      if (known == operation_keys().end()) {
        verb.fail("unknown operation " + quote(verb.text()),
                  suggest(verb.text(), keys_of(operation_keys())));
      }
      std::vector<std::string_view> keys = known->second;
      keys.insert(keys.end(), {"op", "if"});
      node.allow_keys(keys);
      read.push_back({.action = read_action(verb.text(), node),
                      .condition = condition_of(node),
                      .verb = verb.text(),
                      .place = place_of(node)});
      if (const auto error = node.find("approximate"))
        has_approximate_sizes_ |= read_share(*error) > 0;
    }
    return read;
  }

  action read_action(const std::string& verb, const json_node& node) {
    if (verb == "compute") return read_compute(node);
    if (verb == "swap") return read_swap(node.at("names"));
    if (verb == "mempool") return read_mempool(node);
    if (verb == "repeat") return read_repeat(node);
    if (verb == "call") return read_call(node);
    if (verb == "assert" || verb == "prohibit") return read_assertion(node, verb == "assert");
    if (verb == "profiler") return op::profiler{node.at("on").boolean()};
    if (verb == "overhead") return op::overhead{read_expression(node.at("bytes"), symbols_)};

    name_template name = read_name(node.at("name"));
    const bool counted = !node.find("counted") || node.at("counted").boolean();
    const side to = optional_choice<side>(node, "to").value_or(side::device);
    const std::optional<memory_kind> kind = optional_choice<memory_kind>(node, "kind");
    std::optional<op::array_size> size = read_array_size(node);
    if (verb == "alloc") {
      if (!size) node.fail("the array has no size", "Give \"bytes\", or \"shape\" and \"type\"");
      return op::allocate{.name = std::move(name),
                          .size = *std::move(size),
                          .kind = kind.value_or(memory_kind::device),
                          .counted = counted,
                          .is_another = is_set(node, "another")};
    }
    if (verb == "free") {
      return op::free{
          .name = std::move(name),
          .kind = kind,
          .which = optional_choice<which_blocks>(node, "which").value_or(which_blocks::newest)};
    }
    if (verb == "map")
      return op::map{.name = std::move(name),
                     .size = std::move(size),
                     .copy_in = optional_choice<map_mode>(node, "mode") == map_mode::copyin,
                     .counted = counted};
    if (verb == "unmap")
      return op::unmap{
          .name = std::move(name),
          .copy_out = optional_choice<unmap_mode>(node, "mode") == unmap_mode::copyout};
    if (verb == "prefetch") return op::prefetch{std::move(name), to};
    if (verb == "advise") {
      return op::advise{.name = std::move(name),
                        .advice = optional_choice<advice_kind>(node, "advice")
                                      .value_or(advice_kind::preferred_location),
                        .location = to};
    }
    if (verb == "prefer_gpu") return op::prefer_gpu{std::move(name)};
    if (verb == "create")
      return op::create{std::move(name), node.at("object").choice<object_kind>()};
    if (verb == "destroy")
      return op::destroy{std::move(name), optional_choice<object_kind>(node, "object")};
    return op::range{
        .name = std::move(name),
        .color = node.find("color") ? std::optional(read_color(node.at("color"))) : std::nullopt,
        .body = read_operations(node.at("do")),
        .is_scoped = is_set(node, "scoped")};
  }

  [[nodiscard]] std::optional<expression> condition_of(const json_node& node) const {
    const auto found = node.find("if");
    return found ? std::optional(read_condition(*found, symbols_)) : std::nullopt;
  }

  [[nodiscard]] std::optional<expression> optional_expression(const json_node& node,
                                                              const std::string& key) const {
    const auto found = node.find(key);
    return found ? std::optional(read_expression(*found, symbols_)) : std::nullopt;
  }

  [[nodiscard]] name_template read_name(const json_node& node) const {
    return placed(node.place(), [&] { return name_template::parse(node.text(), symbols_); });
  }

  [[nodiscard]] std::vector<expression> read_dimensions(const json_node& list) const {
    std::vector<expression> dimensions;
    for (const json_node& item : list.items())
      dimensions.push_back(read_expression(item, symbols_));
    if (dimensions.empty() || dimensions.size() > most_dimensions) {
      list.fail("the shape has no dimensions, or too many",
                fmt::format("Give 1 to {}", most_dimensions));
    }
    return dimensions;
  }

  [[nodiscard]] std::vector<expression> read_shape(const json_node& shape) const {
    if (!shape.is_text()) return read_dimensions(shape);
    const auto found = shapes_.find(shape.text());
    if (found != shapes_.end()) return found->second;
    shape.fail("undefined shape " + quote(shape.text()),
               suggest(shape.text(), keys_of(shapes_)) + ", or write a list such as [\"n\"]");
  }

  [[nodiscard]] std::optional<op::array_size> read_array_size(const json_node& node) const {
    const auto bytes = node.find("bytes");
    if (bytes && (node.find("shape") || node.find("type"))) {
      node.fail("the size is given twice", "Keep \"bytes\", or \"shape\" and \"type\"");
    }
    if (!bytes && !node.find("shape") && !node.find("type") && !node.find("fields"))
      return std::nullopt;
    op::array_size size{
        bytes ? std::vector{read_expression(*bytes, symbols_)} : read_shape(node.at("shape")),
        optional_expression(node, "fields")};
    size.is_approximate = node.find("approximate") && read_share(node.at("approximate")) > 0;
    if (!bytes) size.factors.emplace_back(bytes_of_type(node.at("type")));
    return size;
  }

  [[nodiscard]] op::swap read_swap(const json_node& list) const {
    const std::vector<json_node> names = list.items();
    if (names.size() != 2) list.fail("swap takes two names", "Give two");
    return {read_name(names[0]), read_name(names[1])};
  }

  [[nodiscard]] op::compute read_compute(const json_node& node) const {
    struct arity {
      std::size_t least;
      std::size_t most;
      const char* wanted;
    };
    // In the order of kernel_kind.
    constexpr std::array<arity, 4> arities{{{1, SIZE_MAX, "the arrays to fill"},
                                            {3, 3, "an output and two inputs"},
                                            {2, 2, "an output and an input"},
                                            {1, 2, "an output and an input, or the input alone"}}};
    op::compute read{.kernel = node.at("kernel").choice<kernel_kind>(),
                     .stack = optional_expression(node, "stack").value_or(expression())};
    for (const json_node& name : node.at("arrays").items()) read.arrays.push_back(read_name(name));
    const arity& takes = arities[static_cast<std::size_t>(read.kernel)];
    if (read.arrays.size() >= takes.least && read.arrays.size() <= takes.most) return read;
    node.at("arrays").fail(fmt::format("{} cannot take {}", name_of(read.kernel),
                                       count_of(std::ssize(read.arrays), "array")),
                           fmt::format("Name {}", takes.wanted));
  }

  [[nodiscard]] op::mempool read_mempool(const json_node& node) const {
    const auto amount = [&](const std::string& key,
                            std::int64_t when_true) -> std::optional<expression> {
      const auto found = node.find(key);
      if (!found || !found->is_boolean()) return optional_expression(node, key);
      if (!found->boolean()) found->fail("false means nothing here", "Write a size or true");
      return expression(when_true);
    };
    op::mempool read{.keep = amount("keep", limits::bytes), .trim = amount("trim", 0)};
    if (!read.keep && !read.trim)
      node.fail("mempool has nothing to do", "Give \"keep\" or \"trim\"");
    return read;
  }

  op::repeat read_repeat(const json_node& node) {
    op::repeat read{read_expression(node.at("times"), symbols_), {}};
    symbols_.variables.push_back(node.find("as") ? read_variable(node.at("as")) : "");
    read.body = read_operations(node.at("do"));
    symbols_.variables.pop_back();
    return read;
  }

  // Only the define's body shows whether "n" is a number or an array's name, so parse it as both.
  [[nodiscard]] op::call::passed_argument read_argument(const json_node& node) const {
    if (!node.is_text()) return {read_condition(node, symbols_), {}};
    op::call::passed_argument passed;
    try {
      passed.value = expression::parse(node.text(), symbols_);
    } catch (const value_error& error) {
      const bool is_arithmetic = node.text().find_first_of("+*%()<>=") < node.text().find('{');
      if (is_arithmetic) throw error.at(node.place());
    }
    passed.name = read_name(node);
    return passed;
  }

  [[nodiscard]] op::call read_call(const json_node& node) const {
    const json_node name = node.at("name");
    const auto found = defines_.find(name.text());
    if (found == defines_.end())
      name.fail("undefined name " + quote(name.text()), suggest(name.text(), keys_of(defines_)));
    const std::vector<std::string>& params = found->second.params;
    if (const auto with = node.find("with"))
      with->allow_keys(std::vector<std::string_view>(params.begin(), params.end()));
    op::call read{found->second.index, {}};
    for (const std::string& param : params)
      read.arguments.push_back(read_argument(node.at("with").at(param)));
    return read;
  }

  op::assertion read_assertion(const json_node& node, bool wanted) {
    const json_node that = node.at("that");
    symbols_.has_gauges = true;
    op::assertion read{.that = read_condition(that, symbols_), .wanted = wanted};
    symbols_.has_gauges = false;
    read.message =
        fmt::format("{}is {}", that.is_text() ? quote(that.text()) + " " : "the condition ",
                    wanted ? "false" : "true");
    if (const auto message = node.find("message"))
      read.message = message->text() + ": " + read.message;
    return read;
  }

  const json_node& root_;
  symbol_table symbols_;
  std::map<std::string, std::vector<expression>> shapes_;
  std::map<std::string, signature> defines_;
  bool has_approximate_sizes_ = false;
};

}  // namespace

const std::map<std::string_view, std::vector<std::string_view>>& operation_keys() {
  static const std::map<std::string_view, std::vector<std::string_view>> keys{
      {"alloc",
       {"name", "bytes", "shape", "type", "fields", "kind", "counted", "another", "source",
        "approximate"}},
      {"free", {"name", "kind", "which"}},
      {"map", {"name", "bytes", "shape", "type", "fields", "mode", "counted"}},
      {"unmap", {"name", "mode"}},
      {"swap", {"names"}},
      {"prefetch", {"name", "to"}},
      {"advise", {"name", "advice", "to"}},
      {"prefer_gpu", {"name"}},
      {"compute", {"kernel", "arrays", "stack"}},
      {"create", {"name", "object"}},
      {"destroy", {"name", "object"}},
      {"mempool", {"keep", "trim"}},
      {"range", {"name", "color", "scoped", "do"}},
      {"repeat", {"times", "as", "do"}},
      {"call", {"name", "with"}},
      {"assert", {"that", "message"}},
      {"prohibit", {"that", "message"}},
      {"profiler", {"on"}},
      {"overhead", {"bytes"}},
  };
  return keys;
}

std::int64_t bytes_of_type(const json_node& type) {
  return element_bytes[static_cast<std::size_t>(type.choice<element>())];
}

script read_script(const json_node& root, const symbol_table& globals) {
  return reader(root, globals).run();
}

}  // namespace vramledger
