#include <pthread.h>

#include <set>
#include <string>
#include <thread>

#include "stand_in/frameworks/torch.hpp"
#include "stand_in/stand_in.hpp"

void at::cuda::getCurrentCUDABlasHandle() {
  [[maybe_unused]] static void* const workspace = torch_alloc(32 * stand_in::mib);
}

void torch_use_blas() {
  at::cuda::getCurrentCUDABlasHandle();
}

namespace {

// As a tensor is made, through the dispatcher.
[[gnu::noinline]] void* dispatch(int depth, std::int64_t bytes) {  // NOLINT(misc-no-recursion)
  return depth == 0 ? torch_alloc(bytes) : dispatch(depth - 1, bytes);
}

}  // namespace

void at::native::_cudnn_init_dropout_state() {
  [[maybe_unused]] static void* const state = dispatch(18, stand_in::mib);
}

void torch_use_rnn() {
  at::native::_cudnn_init_dropout_state();
}

void torch_launch(const char* kernel) {
  static auto& names = *new std::set<std::string>;
  stand_in::launch(names.emplace(kernel).first->c_str());
}

// All else that this library takes from the pool counts as a workspace.
extern "C" [[gnu::visibility("default")]] void* resize_bytes_cuda(std::int64_t bytes) {
  return torch_alloc(bytes);
}

void* torch_alloc_in_backward(std::int64_t bytes) {
  void* block = nullptr;
  std::thread([&] {
    pthread_setname_np(pthread_self(), "pt_autograd_0");
    block = resize_bytes_cuda(bytes);
  }).join();
  return block;
}

void torch_pin(std::int64_t bytes) {
  CUcontext context = nullptr;
  void* host = nullptr;
  cuDevicePrimaryCtxRetain(&context, 0);
  const cuMemHostAlloc_params params{&host, static_cast<std::size_t>(bytes), 0};
  stand_in::traced(CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, context, &params,
                   [&] { return cuMemHostAlloc(&host, bytes, 0); });
}

void torch_hold_unseen(std::int64_t bytes) {
  stand_in::hold(0, bytes);
}
