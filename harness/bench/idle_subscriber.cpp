// What CUPTI costs by itself: allocation callbacks that do nothing.

#include <cupti.h>

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  CUpti_SubscriberHandle subscriber = nullptr;
  std::size_t buffers = 0;
  std::size_t size = sizeof buffers;
  return cuptiSubscribe(
             &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {},
             nullptr) == CUPTI_SUCCESS &&
         cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE, &size,
                                   &buffers) == CUPTI_SUCCESS &&
         cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                             CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2) == CUPTI_SUCCESS;
}
