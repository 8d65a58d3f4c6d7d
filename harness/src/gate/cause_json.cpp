#include "gate/cause_json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace vramledger {
namespace {

// The first release wrote no "cause_role". These are its titles, and so they never change.
std::optional<block_role> role_by_first_title(std::string_view title) {
  if (title == "rounding and fragmentation") return block_role::rounding;
  if (title == "idle pool") return block_role::idle_pool;
  if (title == "kernel stacks, modules, streams") return block_role::driver;
  return std::nullopt;
}

}  // namespace

void write_cause(json& object, const cause_id& cause) {
  std::string text = cause.owner;
  if (cause.measure) text = fmt::format("{}:{}", name_of(*cause.measure), text);
  if (cause.overhead) {
    text += fmt::format(":{}", title_of(*cause.overhead));
    object["cause_role"] = name_of(*cause.overhead);
  }
  object["cause"] = text;
}

cause_id read_cause(const json_node& object) {
  const json_node written = object.at("cause");
  const std::string& text = written.text();
  const std::size_t first_colon = text.find(':');
  const std::optional<gauge> measure = named<gauge>(text.substr(0, first_colon));
  if (!measure || first_colon == std::string::npos) return {.owner = text};

  cause_id cause{.measure = measure, .owner = text.substr(first_colon + 1)};
  if (is_exact(*measure)) return cause;
  const std::size_t last_colon = cause.owner.rfind(':');
  const auto role = object.find("cause_role");
  cause.overhead =
      role ? role->choice<block_role>() : role_by_first_title(cause.owner.substr(last_colon + 1));
  if (cause.overhead) cause.owner = cause.owner.substr(0, last_colon);
  return cause;
}

}  // namespace vramledger
