#include "sources/cuda/cupti.hpp"

#include <stdexcept>

#include "base/posix.hpp"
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

bool bind_cupti() {
  void* library = dlopen(VRAMLEDGER_CUPTI_NAME, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    library = dlopen(VRAMLEDGER_CUPTI_FOLDER "/" VRAMLEDGER_CUPTI_NAME, RTLD_NOW | RTLD_LOCAL);
  return library != nullptr && bind_symbol(library, "cuptiSubscribe", cupti.subscribe) &&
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

}  // namespace

const char* subscribe_to_cupti(CUpti_CallbackFunc callback,
                               const std::vector<wanted_callback>& wanted) {
  const char* refusal =
      "CUPTI refused a setting. Use the CUPTI of the toolkit that built vramledger, or a newer one";
  if (!bind_cupti() || !bind_driver_queries())
    return "the watcher could not load " VRAMLEDGER_CUPTI_NAME
           " and the driver. Put the toolkit's CUPTI on LD_LIBRARY_PATH";
  const CUptiResult status = cupti.subscribe(&subscriber, callback, nullptr);
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return "another CUPTI tool is attached to the program, and CUDA allows only one. Run it "
           "without its profiler or sanitizer";
  }
  if (status != CUPTI_SUCCESS)
    return "CUPTI would not start. Check that the driver is as new as the toolkit that built "
           "vramledger";
  if (!decline_activity_buffers()) return refusal;
  for (const auto& [domain, id] : wanted) {
    if (cupti.enable(1, subscriber, domain, id) != CUPTI_SUCCESS) return refusal;
  }
  return nullptr;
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
