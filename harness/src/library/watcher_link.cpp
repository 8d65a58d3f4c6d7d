#include "library/watcher_link.hpp"

#include <cstdlib>

#include "common/base/posix.hpp"
#include "common/contract/watch_settings.hpp"
#include "common/known/libraries.hpp"
#include "library/logger.hpp"
#include "library/modules.hpp"
#include "script/devices/gpu_list.hpp"

namespace vramledger {
namespace {

std::atomic<const watch_api*> loaded_watcher{nullptr};

const watch_api* load_watcher(const char* file) noexcept {
  const auto* api = load_module<watch_api>(file);
  if (api == nullptr || is_of_this_release(api)) return api;
  log_message(VRAMLEDGER_WARNING,
              "the program's libvramledger and the watcher are of different releases, so counts, "
              "labels and pools are not passed on");
  return nullptr;
}

constexpr const char* other_tool_attached = "another tool is attached to the program";

bool has_other_tool() {
  return !is_under_exec() && !environment(nvtx_injection_variable).empty();
}

std::string load_own_watcher() {
  if (has_other_tool()) return other_tool_attached;
  if (!is_under_exec())
    send_ranges_to(loaded_watcher = load_watcher(file_beside_library(watcher_file_name).c_str()));
  return watcher() != nullptr ? "" : say_missing(watcher_file_name);
}

std::string start_watching() {
  if (has_other_tool()) return other_tool_attached;
  if (const gpu_list found = find_gpus(); found.gpus.empty()) return found.why_empty;
  if (!why_not_loaded().empty()) return why_not_loaded();
  const char* why_not = watcher()->attach();
  return why_not != nullptr ? why_not : "";
}

}  // namespace

const watch_api* watcher() noexcept {
  static const watch_api* const injected =
      is_under_exec() ? load_watcher(std::getenv(cuda_injection_variable)) : nullptr;
  return injected != nullptr ? injected : loaded_watcher.load();
}

const std::string& why_not_loaded() {
  static const std::string& why = *new std::string(load_own_watcher());
  return why;
}

const std::string& why_not_watching() {
  static const std::string& why = *new std::string(start_watching());
  return why;
}

}  // namespace vramledger
