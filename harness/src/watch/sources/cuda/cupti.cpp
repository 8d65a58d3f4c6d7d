#include "watch/sources/cuda/cupti.hpp"

#include <array>
#include <cstddef>
#include <optional>
#include <stdexcept>

#include "common/base/posix.hpp"
#include "watch/sources/cuda/cupti_search.hpp"
#include "watch/sources/cuda/driver_queries.hpp"

namespace vramledger {
namespace {

// CUpti_SubscriberParams as CUPTI 13.2 has it. Older headers lack it, or its last members.
struct subscriber_params {
  std::size_t own_bytes = sizeof(subscriber_params);
  const char* name = "vramledger";
  char* old_subscriber_name = nullptr;
  std::size_t old_subscriber_bytes = 0;
  std::uint8_t allows_others = 1;
  std::array<std::uint8_t, 7> padding{};
};

#if CUPTI_API_VERSION >= 130200
static_assert(offsetof(subscriber_params, allows_others) ==
              offsetof(CUpti_SubscriberParams, allowMultipleSubscribers));
#endif

struct cupti_functions {
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiEnableCallback) enable;
  decltype(&cuptiGetCallbackState) callback_state;
  decltype(&cuptiActivitySetAttribute) set_attribute;
  decltype(&cuptiGetDeviceId) device_of_context;
  // For subscribers that share CUPTI. They must not use the two above that these replace.
  CUptiResult (*subscribe_v2)(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void* user,
                              void* params);
  CUptiResult (*set_attribute_v2)(CUpti_SubscriberHandle, CUpti_ActivityAttribute, std::size_t*,
                                  void*);
} cupti;

CUpti_SubscriberHandle subscriber;
bool shares_cupti = false;

bool bind_cupti(void* library) {
  bind_symbol(library, "cuptiSubscribe_v2", cupti.subscribe_v2);
  bind_symbol(library, "cuptiActivitySetAttribute_v2", cupti.set_attribute_v2);
  return bind_symbol(library, "cuptiSubscribe", cupti.subscribe) &&
         bind_symbol(library, "cuptiEnableCallback", cupti.enable) &&
         bind_symbol(library, "cuptiGetCallbackState", cupti.callback_state) &&
         bind_symbol(library, "cuptiActivitySetAttribute", cupti.set_attribute) &&
         bind_symbol(library, "cuptiGetDeviceId", cupti.device_of_context);
}

// CUPTI gives all its subscribers the same word to keep between a call's entry and its exit, where
// each would overwrite the other's. So when we share it, our callback gets a word of its own.
std::uint64_t* own_correlation_word(CUpti_CallbackId id, CUpti_ApiCallbackSite site) {
  struct open_call {
    CUpti_CallbackId id;
    std::uint64_t word;
  };
  // A ring, since a call whose callback is turned off half way never has its exit. Calls nest only
  // a little.
  constexpr std::size_t most = 8;
  thread_local std::array<open_call, most> calls;
  thread_local std::size_t next = 0;
  if (site == CUPTI_API_EXIT) {
    for (std::size_t back = 1; back <= most; ++back) {
      if (calls[(next - back) % most].id != id) continue;
      next -= back;
      return &calls[next % most].word;
    }
  }
  open_call& entered = calls[next++ % most] = {id, 0};
  return &entered.word;
}

void CUPTIAPI on_shared_callback(void* callback, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void* data) {
  CUpti_CallbackData call{};
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    call = *static_cast<const CUpti_CallbackData*>(data);
    call.correlationData = own_correlation_word(id, call.callbackSite);
    data = &call;
  }
  reinterpret_cast<CUpti_CallbackFunc>(callback)(nullptr, domain, id, data);
}

// CUPTI 13.0 has the first of the two functions, but not for sharing. One that has both may still
// refuse to share. Once shared, it refuses the older activity functions, which a tool that never
// subscribes can otherwise use beside us; hence the variable.
CUptiResult subscribe(CUpti_CallbackFunc callback) {
  subscriber_params params;
  shares_cupti = cupti.subscribe_v2 != nullptr && cupti.set_attribute_v2 != nullptr &&
                 environment("VRAMLEDGER_SHARE_CUPTI") != "0" &&
                 cupti.subscribe_v2(&subscriber, on_shared_callback,
                                    reinterpret_cast<void*>(callback), &params) == CUPTI_SUCCESS;
  return shares_cupti ? CUPTI_SUCCESS : cupti.subscribe(&subscriber, callback, nullptr);
}

// Otherwise CUPTI takes 12 MiB of each context for activity records, which we never ask for.
CUptiResult decline_activity_buffers() {
  constexpr auto attribute = CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE;
  std::size_t buffers = 0;
  std::size_t size = sizeof buffers;
  return shares_cupti ? cupti.set_attribute_v2(subscriber, attribute, &size, &buffers)
                      : cupti.set_attribute(attribute, &size, &buffers);
}

// An older CUPTI refuses the callbacks that came after it. The program that brought it is as old,
// and makes none of those calls.
CUptiResult enable(const wanted_callback& wanted) {
  constexpr CUpti_CallbackId last_call_of_cuda_12_0 = 696;
  const CUptiResult status = cupti.enable(1, subscriber, wanted.domain, wanted.id);
  const bool came_later =
      wanted.domain == CUPTI_CB_DOMAIN_STATE || wanted.id > last_call_of_cuda_12_0;
  return came_later && status == CUPTI_ERROR_INVALID_PARAMETER ? CUPTI_SUCCESS : status;
}

// The refusals that another CUPTI would give too. Null for any other status.
const char* lasting_obstacle(CUptiResult status) {
  switch (status) {
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return "another CUPTI tool is attached to the program, and does not share CUPTI. Run it "
             "without its profiler or sanitizer";
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return "CUPTI needs root on this machine, as it does on Tegra (Jetson, DRIVE). Run "
             "vramledger itself as root, with sudo before it";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "CUPTI is not allowed on this virtual GPU. Have profiling enabled for it in the "
             "hypervisor, or run on another GPU";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
      return "CUPTI is not allowed while the GPU is in confidential computing mode. Run on another "
             "GPU";
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
      return "CUPTI does not support a mining card (CMP). Run on another GPU";
    default: return nullptr;
  }
}

}  // namespace

const char* subscribe_to_cupti(CUpti_CallbackFunc callback,
                               const std::vector<wanted_callback>& wanted) {
  if (!bind_driver_queries())
    return "the watcher could not load the driver. Put libcuda.so.1 on LD_LIBRARY_PATH";

  // One that is newer than the driver does not start, and the next may.
  std::optional<CUptiResult> status;
  search_for_cupti([&](void* library) {
    if (!bind_cupti(library)) return false;
    status = subscribe(callback);
    return *status == CUPTI_SUCCESS || lasting_obstacle(*status) != nullptr;
  });
  if (!status)
    return "the watcher could not load libcupti.so.13 or libcupti.so.12. Put the toolkit's CUPTI "
           "on LD_LIBRARY_PATH";
  const bool has_started = status == CUPTI_SUCCESS;
  if (has_started) status = decline_activity_buffers();
  for (const wanted_callback& each : wanted) {
    if (status == CUPTI_SUCCESS) status = enable(each);
  }
  if (status == CUPTI_SUCCESS) return nullptr;
  if (const char* obstacle = lasting_obstacle(*status)) return obstacle;
  if (has_started)
    return "CUPTI refused a setting. Put the CUPTI of CUDA 12 or 13 on LD_LIBRARY_PATH";
  return "CUPTI would not start. Put one that is no newer than the driver on LD_LIBRARY_PATH. On "
         "Tegra, run vramledger as root";
}

bool enable_callback(const wanted_callback& callback, bool is_on) noexcept {
  return cupti.enable(is_on ? 1 : 0, subscriber, callback.domain, callback.id) == CUPTI_SUCCESS;
}

bool is_cupti_still_subscribed() {
  std::uint32_t enabled = 0;
  return cupti.callback_state(&enabled, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                              CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2) == CUPTI_SUCCESS &&
         enabled != 0;
}

int ordinal_of_context(std::uint64_t context) {
  std::uint32_t ordinal = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (cupti.device_of_context(reinterpret_cast<CUcontext>(context), &ordinal) != CUPTI_SUCCESS)
    throw std::runtime_error("CUPTI does not know a context");
  return static_cast<int>(ordinal);
}

}  // namespace vramledger
