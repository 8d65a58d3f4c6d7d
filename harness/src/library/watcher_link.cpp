#include "library/watcher_link.hpp"

#include "base/posix.hpp"
#include "contract/watch_settings.hpp"
#include "data/known_libraries.hpp"
#include "device/gpu_list.hpp"
#include "library/logger.hpp"
#include "library/modules.hpp"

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

std::string start_watching() {
  if (!is_under_exec() && !environment(nvtx_injection_variable).empty())
    return "another tool is attached to the program";
  if (const gpu_list found = find_gpus(); found.gpus.empty()) return found.why_empty;
  const watch_api* api = watcher();
  if (!is_under_exec()) {
    api = load_watcher(file_beside_library(watcher_file_name).c_str());
    send_ranges_to(loaded_watcher = api);
  }
  if (api == nullptr) return say_missing(watcher_file_name);
  const char* obstacle = api->attach();
  return obstacle != nullptr ? obstacle : "";
}

}  // namespace

const watch_api* watcher() noexcept {
  static const watch_api* const injected =
      is_under_exec() ? load_watcher(environment(cuda_injection_variable).data()) : nullptr;
  return injected != nullptr ? injected : loaded_watcher.load();
}

const std::string& why_not_watching() {
  static const std::string& why = *new std::string(start_watching());
  return why;
}

}  // namespace vramledger
