#pragma once

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "common/support/json.hpp"

// One list of a struct's keys serves to write it and to read it. The list is an overload of
// `transfer(json_slot&, T&)`.

namespace vramledger {

// A JSON value that is being written, or one that is being read.
class json_slot {
 public:
  // A brief document, such as a baseline, leaves out some keys. Each list tests `is_brief` itself.
  json_slot(json& written, bool brief) : is_brief(brief), out(&written) {}
  json_slot(json_node read, bool brief) : is_brief(brief), in(std::move(read)) {}

  template <class T>
  void required(const std::string& key, T& value) {
    keys_.push_back(key);
    json_slot member = in ? json_slot(in->at(key), is_brief) : json_slot((*out)[key], is_brief);
    transfer(member, value);
  }

  // The key is left out for what is empty, 0 or false.
  template <class T>
  void optional(const std::string& key, T& value) {
    keys_.push_back(key);
    if (in ? in->find(key).has_value() : !is_blank(value)) required(key, value);
  }

  // A nested object that has no struct of its own. `list` is a function that lists its keys.
  template <class List>
  void nested(const std::string& key, List list) {
    required(key, list);
  }

  void refuse_other_keys() const {
    if (in) in->allow_keys(std::vector<std::string_view>(keys_.begin(), keys_.end()));
  }

  bool is_brief;
  json* out = nullptr;
  std::optional<json_node> in;

 private:
  template <class T>
  static bool is_blank(const T& value) {
    if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else if constexpr (requires { value.has_value(); }) {
      return !value.has_value();
    } else {
      return value == T{};
    }
  }

  std::vector<std::string> keys_;
};

template <std::invocable<json_slot&> List>
void transfer(json_slot& slot, List& list) {
  list(slot);
}

// Whole numbers are written without a fraction.
inline json json_number(double value) {
  const bool is_whole = std::abs(value) < 0x1p63 && value == std::floor(value);
  return is_whole ? json(static_cast<std::int64_t>(value)) : json(value);
}

template <class T>
requires std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string>
void transfer(json_slot& slot, T& value) {
  if constexpr (std::is_enum_v<T>) {
    slot.in ? void(value = slot.in->choice<T>()) : void(*slot.out = name_of(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    slot.in ? void(value = slot.in->real()) : void(*slot.out = json_number(value));
  } else if (!slot.in) {
    *slot.out = value;
  } else if constexpr (std::is_same_v<T, bool>) {
    value = slot.in->boolean();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(slot.in->integer());
  } else {
    value = slot.in->text();
  }
}

// None is null.
template <class T>
void transfer(json_slot& slot, std::optional<T>& value) {
  if (slot.in && !slot.in->is_null()) value.emplace();
  if (value) transfer(slot, *value);
}

template <class T>
void transfer(json_slot& slot, std::vector<T>& list) {
  if (slot.in) {
    list.clear();
    for (json_node& each : slot.in->items()) {
      json_slot item(std::move(each), slot.is_brief);
      transfer(item, list.emplace_back());
    }
    return;
  }
  *slot.out = json::array();
  for (T& each : list) {
    json_slot item(slot.out->emplace_back(), slot.is_brief);
    transfer(item, each);
  }
}

// The map's keys are strings or enumerators.
template <class Key, class T>
void transfer(json_slot& slot, std::map<Key, T>& map) {
  if (slot.in) {
    for (auto& [name, node] : slot.in->members()) {
      json_slot member(node, slot.is_brief);
      if constexpr (std::is_enum_v<Key>) {
        transfer(member, map[node.template as_choice<Key>(name)]);
      } else {
        transfer(member, map[name]);
      }
    }
    return;
  }
  *slot.out = json::object();
  for (auto& [key, each] : map) {
    if constexpr (std::is_enum_v<Key>) {
      slot.required(std::string(name_of(key)), each);
    } else {
      slot.required(key, each);
    }
  }
}

template <class T>
json as_json(const T& value) {
  json written;
  json_slot slot(written, false);
  transfer(slot, const_cast<T&>(value));  // writing JSON does not change the value
  return written;
}

template <class T>
T from_json(const json_node& node) {
  T value{};
  json_slot slot(node, false);
  transfer(slot, value);
  return value;
}

}  // namespace vramledger
