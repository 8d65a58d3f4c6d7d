#include "common/contract/watch_settings.hpp"

#include <algorithm>
#include <charconv>

#include "common/base/posix.hpp"
#include "common/base/split.hpp"

namespace vramledger {
namespace {

constexpr const char* folder_variable = "VRAMLEDGER_WATCH_FOLDER";
constexpr const char* step_variable = "VRAMLEDGER_WATCH_STEP";
constexpr const char* step_kernel_variable = "VRAMLEDGER_WATCH_STEP_KERNEL";
constexpr const char* no_step_variable = "VRAMLEDGER_WATCH_NO_STEP";
constexpr const char* warmup_variable = "VRAMLEDGER_WATCH_WARMUP";
constexpr const char* suppress_variable = "VRAMLEDGER_WATCH_SUPPRESS";  // one on each line
constexpr const char* opaque_variable = "VRAMLEDGER_WATCH_OPAQUE";      // the same
constexpr const char* granule_variable = "VRAMLEDGER_WATCH_GRANULE";
constexpr const char* pool_page_variable = "VRAMLEDGER_WATCH_POOL_PAGE";
constexpr const char* trace_variable = "VRAMLEDGER_WATCH_TRACE";
constexpr const char* server_variable = "VRAMLEDGER_WATCH_SERVER";

std::optional<std::int64_t> number_in(const char* variable) {
  const std::string_view text = environment(variable);
  std::int64_t value = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), value).ec == std::errc{};
  return is_number ? std::optional(value) : std::nullopt;
}

std::int64_t unit_in(const char* variable) {
  return std::max<std::int64_t>(1, number_in(variable).value_or(1));
}

}  // namespace

watch_settings watch_settings::from_environment() {
  watch_settings settings{.folder = std::string(environment(folder_variable)),
                          .step = {.range = std::string(environment(step_variable)),
                                   .kernel = std::string(environment(step_kernel_variable)),
                                   .none = !environment(no_step_variable).empty()},
                          .warmup = number_in(warmup_variable),
                          .sizes = {unit_in(granule_variable), unit_in(pool_page_variable)},
                          .keeps_trace = !environment(trace_variable).empty(),
                          .is_server = !environment(server_variable).empty()};
  for (const std::string_view line : nonempty_parts(environment(suppress_variable), '\n'))
    settings.suppressions.push_back(suppression::parse(std::string(line)));
  for (const std::string_view pool : nonempty_parts(environment(opaque_variable), '\n'))
    settings.opaque_pools.emplace_back(pool);
  return settings;
}

std::map<std::string, std::string> watch_settings::as_environment() const {
  std::string lines;
  for (const suppression& each : suppressions) lines += each.text() + "\n";
  std::string pools;
  for (const std::string& pool : opaque_pools) pools += pool + "\n";
  return {{folder_variable, folder},
          {step_variable, step.range},
          {step_kernel_variable, step.kernel},
          {no_step_variable, step.none ? "1" : ""},
          {warmup_variable, warmup ? std::to_string(*warmup) : ""},
          {suppress_variable, lines},
          {opaque_variable, pools},
          {granule_variable, std::to_string(sizes.granule)},
          {pool_page_variable, std::to_string(sizes.pool_page)},
          {trace_variable, keeps_trace ? "1" : ""},
          {server_variable, is_server ? "1" : ""}};
}

bool is_under_exec() noexcept {
  return !environment(folder_variable).empty() && !environment(cuda_injection_variable).empty();
}

}  // namespace vramledger
