#include "library/own_usage.hpp"

#include <mutex>

#include "common/nvml/own_pid.hpp"
#include "library/watcher_link.hpp"
#include "script/devices/current_gpu.hpp"
#include "script/devices/device.hpp"

namespace vramledger {
namespace {

// While this lives, the watcher ignores what this thread allocates, so that our probes stay out of
// the program's figures.
class watcher_pause {
 public:
  watcher_pause() {
    if (api_ != nullptr) api_->ignore_own_calls(true);
  }
  watcher_pause(const watcher_pause&) = delete;
  watcher_pause& operator=(const watcher_pause&) = delete;
  ~watcher_pause() {
    if (api_ != nullptr) api_->ignore_own_calls(false);
  }

 private:
  const watch_api* api_ = watcher();
};

std::optional<unsigned> find_own_entry(const nvml_card& card, int ordinal) {
  const watcher_pause probing;
  try {
    return find_own_nvml_pid(card, [&](std::int64_t bytes, const std::function<void()>& meanwhile) {
      allocate_briefly(ordinal, bytes, meanwhile);
    });
  } catch (const device_error&) {
    return std::nullopt;  // the card may be full
  }
}

}  // namespace

std::optional<std::int64_t> own_bytes_on(const gpu_properties& gpu) {
  const std::optional<nvml_card> card = nvml_card::open(gpu.uuid);
  if (!card) return std::nullopt;
  static std::mutex mutex;
  static std::optional<unsigned> own_entry;  // the same on every card
  const std::lock_guard lock(mutex);
  if (!own_entry) own_entry = find_own_entry(*card, gpu.ordinal);
  return own_entry ? card->bytes_of(*own_entry) : std::nullopt;
}

}  // namespace vramledger
