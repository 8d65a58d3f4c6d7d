#pragma once

#include <cuda.h>

#include <string>

#include "script/devices/device.hpp"

// The driver is bound at run time, so that one binary starts with or without it.

// cuda.h renames many of these by macro; a member and its symbol are renamed alike.
// clang-format off
#define VRAMLEDGER_DRIVER_FUNCTIONS(X) \
  X(cuInit) X(cuGetErrorName) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) \
  X(cuDeviceGetUuid_v2) X(cuDeviceTotalMem) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) \
  X(cuDevicePrimaryCtxRelease) X(cuCtxSetCurrent) X(cuCtxGetDevice) X(cuCtxSynchronize) \
  X(cuCtxGetLimit) X(cuModuleGetLoadingMode) X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree) \
  X(cuMemAllocAsync) X(cuMemFreeAsync) X(cuMemAllocManaged) X(cuMemHostAlloc) X(cuMemFreeHost) \
  X(cuMemGetAllocationGranularity) X(cuMemCreate) X(cuMemRelease) X(cuMemAddressReserve) \
  X(cuMemAddressFree) X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess) X(cuDeviceGetDefaultMemPool) \
  X(cuMemPoolSetAttribute) X(cuMemPoolTrimTo) X(cuMemcpy) X(cuMemcpyAsync) X(cuMemAdvise_v2) \
  X(cuMemPrefetchAsync_v2) X(cuStreamCreate) X(cuStreamDestroy) X(cuEventCreate) \
  X(cuEventDestroy) X(cuGraphCreate) X(cuGraphAddEmptyNode) X(cuGraphInstantiateWithFlags) \
  X(cuGraphDestroy) X(cuGraphExecDestroy) X(cuModuleLoadData) X(cuModuleUnload) \
  X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuLaunchKernel)
// clang-format on

#define VRAMLEDGER_TEXT(name) #name

// Calls the driver, and throws device_error if that fails.
#define VRAMLEDGER_CUDA(function, ...) \
  ::vramledger::require_success(::vramledger::driver().function(__VA_ARGS__), #function)

namespace vramledger {

struct driver_api {
#define VRAMLEDGER_MEMBER(name) \
  decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  VRAMLEDGER_DRIVER_FUNCTIONS(VRAMLEDGER_MEMBER)
#undef VRAMLEDGER_MEMBER
  // Not every toolkit has cudaProfiler.h, which declares these two.
  CUresult (*cuProfilerStart)() = nullptr;
  CUresult (*cuProfilerStop)() = nullptr;

  std::string why_missing;  // when set, no function may be called
};

const driver_api& driver();

std::string error_name(CUresult status);
void require_success(CUresult status, const char* call);
// For destructors, which cannot throw.
void warn_on_failure(CUresult status, const char* call) noexcept;

// Advice and prefetches fail on a card that cannot share managed pages with the host, as under WSL.
bool takes_managed_hints(int ordinal);

}  // namespace vramledger
