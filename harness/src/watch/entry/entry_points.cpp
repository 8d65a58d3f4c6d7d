// What the driver, NVTX, libvramledger and the loader call in the injected library. Kokkos, OpenACC
// and the Python hooks call their sources directly.

#include "common/base/cancellation.hpp"
#include "watch/core/process_watcher.hpp"
#include "watch/core/scopes.hpp"
#include "watch/sources/cuda/cuda_source.hpp"
#include "watch/sources/library/library_source.hpp"
#include "watch/sources/nvtx/memory_source.hpp"
#include "watch/sources/nvtx/nvtx_source.hpp"
#include "watch/sources/nvtx/payload_source.hpp"
#include "watch/sources/pools/pools_source.hpp"
#include "watch/sources/python/python_source.hpp"
#include "watch/sources/pytorch/pytorch_source.hpp"

using namespace vramledger;

namespace {

// Null, or why CUDA cannot be watched. Python comes first: it may need the launches.
const char* watch_process() noexcept {
  const cancellation_delay delay;
  [[maybe_unused]] static const bool watches_frameworks =
      (watch_python(), watch_pytorch(), watch_native_pools(), true);
  return watch_cuda();
}

// Runs after every exit handler and static destructor of the program.
__attribute__((destructor)) void at_unload() {
  mark_end_of_process();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int InitializeInjection() {
  watch_process();
  return 1;
}

int InitializeInjectionNvtx2(nvtx_export_table export_table) {
  return patch_nvtx_ranges(export_table) ? 1 : 0;
}

// Failing for an extension that we don't know would make NVTX unload us.
int InitializeInjectionNvtxExtension(const void* module_info) {
  const auto& offered = *static_cast<const nvtx_extension*>(module_info);
  patch_nvtx_payloads(offered);
  patch_nvtx_memory(offered);
  return 1;
}

const watch_api* vramledger_watch_api() {
  static constexpr watch_api api{.attach = watch_process,
                                 .ignore_own_calls = ignore_own_calls,
                                 .push_range = library_source::push_range,
                                 .pop_range = library_source::pop_range,
                                 .mark_step = library_source::mark_step,
                                 .count = library_source::count,
                                 .label = library_source::label,
                                 .pool_alloc = library_source::pool_alloc,
                                 .pool_free = library_source::pool_free,
                                 .open_scope = open_scope_sink,
                                 .end_scope_step = end_scope_sink_step,
                                 .pause_scope = pause_scope_sink,
                                 .forget_in_scope = forget_in_scope_sink,
                                 .size_in_scope = size_in_scope_sink,
                                 .close_scope = close_scope_sink};
  return &api;
}
}
#pragma GCC visibility pop
