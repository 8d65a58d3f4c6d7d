// A program for the stand-in driver whose mesh is refined now and then. Its argument names what it
// does, and a comment marks each line that a test looks for.

#include <cuda.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

#include "stand_in/stand_in.hpp"

namespace {

constexpr std::size_t mib = 1 << 20;
std::string_view mode;
CUcontext context = nullptr;

void check(CUresult result) {
  if (result != CUDA_SUCCESS) std::exit(9);
}

void refine(CUdeviceptr& mesh, std::size_t bytes) {
  CUdeviceptr finer = 0;
  if (mode == "frees_first") check(cuMemFree(mesh));
  check(cuMemAlloc(&finer, bytes));  // finer
  if (mode == "interpolates") stand_in::launch("interpolate");
  if (mode != "frees_first") check(cuMemFree(mesh));
  mesh = finer;
}

// The kernel needs both, so neither can be freed first.
void smooth(CUdeviceptr& mesh, std::size_t bytes) {
  CUdeviceptr smoothed = 0;
  check(cuMemAlloc(&smoothed, bytes));
  stand_in::launch("smooth");
  check(cuMemFree(mesh));
  mesh = smoothed;
}

// The stand-in gives a kernel with this name 9 KiB of local memory.
void launch_with_deep_stack() {
  static const char* const symbol = "_Z10deep_tracePf";
  const cuLaunchKernel_params params{.f = reinterpret_cast<CUfunction>(const_cast<char*>(symbol))};
  const auto reserve = [] {
    stand_in::hold(0, 160 * stand_in::mib);
    return CUDA_SUCCESS;
  };
  stand_in::traced(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, context, &params, reserve, symbol);
}

void raise_stack_limit() {
  const cuCtxSetLimit_params params{CU_LIMIT_STACK_SIZE, 9 * 1024};
  stand_in::traced(CUPTI_DRIVER_TRACE_CBID_cuCtxSetLimit, context, &params, [] {
    stand_in::hold(0, 160 * stand_in::mib);
    return CUDA_SUCCESS;
  });
}

}  // namespace

int main(int count, char** words) {
  mode = count > 1 ? words[1] : "";
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  CUdeviceptr table = 0;
  CUdeviceptr mesh = 0;
  std::size_t bytes = 100 * mib;
  check(cuMemAlloc(&table, 40 * mib));  // table
  check(cuMemAlloc(&mesh, bytes));      // coarse
  if (mode == "deep") launch_with_deep_stack();
  if (mode == "limit") raise_stack_limit();
  for (int step = 1; step <= 40; ++step) {
    CUdeviceptr flux = 0;
    check(cuMemAlloc(&flux, 30 * mib));  // flux
    stand_in::launch("advect");
    if (mode != "leaks") check(cuMemFree(flux));
    if (mode == "smooths") {
      smooth(mesh, bytes);
    } else if (mode == "once" ? step == 20 : step % 10 == 0 && step < 40) {
      refine(mesh, bytes += 20 * mib);
    }
    if (step == 35 && mode == "crashes") {
      std::signal(SIGSEGV, SIG_DFL);  // a sanitizer would turn it into an exit code
      std::raise(SIGSEGV);
    }
    if (step == 35 && mode == "interrupted") kill(0, SIGINT);
  }
  check(cuMemFree(mesh));
  return mode == "fails" ? 7 : 0;
}
