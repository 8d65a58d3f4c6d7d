#include "sources/cuda/cupti.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/posix.hpp"
#include "sources/cuda/cupti_search.hpp"
#include "sources/cuda/driver_queries.hpp"

namespace vramledger {
namespace {

struct cupti_functions {
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiEnableCallback) enable;
  decltype(&cuptiGetCallbackState) callback_state;
  decltype(&cuptiActivitySetAttribute) set_attribute;
  decltype(&cuptiGetDeviceId) device_of_context;
} cupti;

CUpti_SubscriberHandle subscriber;

bool bind_cupti(void* library) {
  return bind_symbol(library, "cuptiSubscribe", cupti.subscribe) &&
         bind_symbol(library, "cuptiEnableCallback", cupti.enable) &&
         bind_symbol(library, "cuptiGetCallbackState", cupti.callback_state) &&
         bind_symbol(library, "cuptiActivitySetAttribute", cupti.set_attribute) &&
         bind_symbol(library, "cuptiGetDeviceId", cupti.device_of_context);
}

// Otherwise CUPTI takes 12 MiB of each context for activity records, which we never ask for.
bool decline_activity_buffers() {
  std::size_t buffers = 0;
  std::size_t size = sizeof buffers;
  return cupti.set_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE, &size,
                             &buffers) == CUPTI_SUCCESS;
}

// An older CUPTI refuses the callbacks that came after it. The program that brought it is as old,
// and makes none of those calls.
bool enable(const wanted_callback& wanted) {
  constexpr CUpti_CallbackId last_call_of_cuda_12_0 = 696;
  const CUptiResult status = cupti.enable(1, subscriber, wanted.domain, wanted.id);
  const bool came_later =
      wanted.domain == CUPTI_CB_DOMAIN_STATE || wanted.id > last_call_of_cuda_12_0;
  return status == CUPTI_SUCCESS || (came_later && status == CUPTI_ERROR_INVALID_PARAMETER);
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
    status = cupti.subscribe(&subscriber, callback, nullptr);
    return *status == CUPTI_SUCCESS || *status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  });
  if (!status)
    return "the watcher could not load libcupti.so.13 or libcupti.so.12. Put the toolkit's CUPTI "
           "on LD_LIBRARY_PATH";
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return "another CUPTI tool is attached to the program, and CUDA allows only one. Run it "
           "without its profiler or sanitizer";
  }
  if (status != CUPTI_SUCCESS)
    return "CUPTI would not start. Put one that is no newer than the driver on LD_LIBRARY_PATH";
  if (!decline_activity_buffers() || !std::ranges::all_of(wanted, enable))
    return "CUPTI refused a setting. Put the CUPTI of CUDA 12 or 13 on LD_LIBRARY_PATH";
  return nullptr;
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
