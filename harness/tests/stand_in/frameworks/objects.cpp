// A library that makes events and loads modules, and keeps them.

#include <vector>

#include "stand_in/stand_in.hpp"

namespace {

std::vector<CUevent> events;

CUcontext primary_context() {
  CUcontext context = nullptr;
  if (cuDevicePrimaryCtxRetain(&context, 0) != CUDA_SUCCESS) std::abort();
  return context;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void make_event() {
  CUevent& event = events.emplace_back();
  const cuEventCreate_params params{&event, 0};
  stand_in::traced(CUPTI_DRIVER_TRACE_CBID_cuEventCreate, primary_context(), &params,
                   [&] { return cuEventCreate(&event, 0); });
}

extern "C" [[gnu::visibility("default")]] void destroy_last_event() {
  const cuEventDestroy_v2_params params{events.back()};
  stand_in::traced(CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2, primary_context(), &params,
                   [&] { return cuEventDestroy(events.back()); });
  events.pop_back();
}

extern "C" [[gnu::visibility("default")]] void load_module(int mebibytes) {
  static std::uint32_t modules = 0;
  stand_in::hold(0, mebibytes * stand_in::mib);
  stand_in::announce_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, primary_context(), ++modules);
}
