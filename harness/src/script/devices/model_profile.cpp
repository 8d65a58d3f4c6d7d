#include "script/devices/model_profile.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/base/limits.hpp"
#include "common/support/files.hpp"
#include "common/support/json.hpp"
#include "embedded_profiles.hpp"

namespace vramledger {
namespace {

struct size_key {
  const char* name;
  std::int64_t model_profile::*member;
  std::int64_t least;
  std::int64_t most;
};

constexpr std::array<size_key, 10> size_keys{{
    {"capacity", &model_profile::capacity, 1, limits::bytes},
    {"context", &model_profile::context, 0, limits::bytes},
    {"reserved", &model_profile::reserved, 0, limits::bytes},
    {"resident_threads", &model_profile::resident_threads, 1, gib},
    {"default_stack", &model_profile::default_stack, 0, mib},
    {"alignment", &model_profile::alignment, 1, mib},
    {"granule", &model_profile::granule, 4 * kib, gib},
    {"pool_page", &model_profile::pool_page, 4 * kib, gib},
    {"stream", &model_profile::stream, 0, gib},
    {"first_launch", &model_profile::first_launch, 0, limits::bytes},
}};

model_profile parse_profile(std::string_view text, const std::string& file) {
  json_node root = json_node::parse(text, file);
  root.set_remedy("Start from a profile that vramledger calibrate wrote");
  root.require_version();
  std::vector<std::string_view> keys{"version", "name", "card"};
  for (const size_key& key : size_keys) keys.emplace_back(key.name);
  root.allow_keys(keys);

  model_profile profile{.name = root.at("name").text(), .card = root.at("card").text()};
  for (const size_key& key : size_keys) {
    const json_node node = root.at(key.name);
    profile.*key.member = node.integer();
    if (node.integer() >= key.least && node.integer() <= key.most) continue;
    node.fail("no card has this figure",
              fmt::format("Give a number from {} to {}", key.least, key.most));
  }
  if (profile.granule % profile.alignment != 0) {
    root.at("granule").fail("the granule is no multiple of the alignment",
                            "Correct one of the two");
  }
  return profile;
}

}  // namespace

model_profile load_model_profile(const std::string& name_or_file) {
  std::vector<std::string> names;
  for (const auto& [name, text] : embedded_profiles) {
    if (name == name_or_file) return parse_profile(text, name_or_file);
    names.emplace_back(name);
  }
  if (!std::filesystem::exists(name_or_file)) {
    throw input_error(
        "--device model:" + name_or_file, "there is no such card or file",
        "Use one of " + join(names, ", ") + ", or a profile that vramledger calibrate wrote");
  }
  return parse_profile(read_file(name_or_file, limits::case_file_bytes), name_or_file);
}

std::string text_of(const model_profile& profile) {
  json object = {{"version", first_format_version}, {"name", profile.name}, {"card", profile.card}};
  for (const size_key& key : size_keys) object[key.name] = profile.*key.member;
  return dump_json(object);
}

}  // namespace vramledger
