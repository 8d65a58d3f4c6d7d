// A library that makes events and loads modules, and never gives one back.

#include "stand_in/stand_in.hpp"

namespace {

CUcontext primary_context() {
  CUcontext context = nullptr;
  if (cuDevicePrimaryCtxRetain(&context, 0) != CUDA_SUCCESS) std::abort();
  return context;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void make_event() {
  CUevent event = nullptr;
  const cuEventCreate_params params{&event, 0};
  stand_in::traced(CUPTI_DRIVER_TRACE_CBID_cuEventCreate, primary_context(), &params,
                   [&] { return cuEventCreate(&event, 0); });
}

extern "C" [[gnu::visibility("default")]] void load_module(int mebibytes) {
  static std::uint32_t modules = 0;
  stand_in::hold(0, mebibytes * stand_in::mib);
  stand_in::announce_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, primary_context(), ++modules);
}
