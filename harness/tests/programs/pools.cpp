// Programs with pools: pools KIND. The words in $EDITS change them.

#include <dlfcn.h>
#include <vramledger/vramledger.h>

#include <array>
#include <cstdio>
#include <string>

#include "stand_in/frameworks/torch.hpp"
#include "stand_in/stand_in.hpp"

namespace {

using stand_in::mib;

constexpr int steps = 40;

bool has(const char* edit) {
  const char* edits = std::getenv("EDITS");
  return edits != nullptr && std::string(edits).find(edit) != std::string::npos;
}

void use_card(int card) {
  CUcontext context = nullptr;
  if (cuInit(0) != CUDA_SUCCESS || cuDevicePrimaryCtxRetain(&context, card) != CUDA_SUCCESS ||
      cuCtxSetCurrent(context) != CUDA_SUCCESS)
    std::exit(1);
}

char* from_driver(std::int64_t bytes) {
  CUdeviceptr address = 0;
  if (cuMemAlloc(&address, bytes) != CUDA_SUCCESS) std::exit(1);
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void libtorch() {
  torch_alloc(4 * mib);
  for (int step = 0; step < steps; ++step) {
    void* hidden = torch_alloc(3 * mib);
    void* loss = torch_alloc(4);  // the leaking line
    torch_launch("forward");
    torch_free(hidden);
    if (!has("leak")) torch_free(loss);
  }
  std::printf("peak %ld, libc10 heard of %ld\n", torch_peak(), torch_reported());
}

// The inner pool's segment is the outer pool's first block, and both begin at one address.
void nested() {
  char* arena = from_driver((has("roomy") ? 128 : 64) * mib);
  vramledger_pool_alloc_in("outer", 0, arena, (has("roomy") ? 32 : 16) * mib);
  vramledger_pool_alloc_in("inner", -1, arena, mib);
  vramledger_pool_alloc_in("outer", 0, arena + 32 * mib, 2 * mib);
  if (has("plain")) from_driver(4096);
  for (int step = 0; step < steps; ++step) {
    char* scratch = arena + mib + std::ptrdiff_t{4096} * step;
    vramledger_pool_alloc_in("inner", -1, scratch, 4096);
    vramledger_label(scratch + 8, "scratch");
    torch_launch("relax");
    if (!has("leak")) vramledger_pool_free_in("inner", -1, scratch);
  }
}

// One made-up pointer stands for each total.
void totals() {
  use_card(1);
  use_card(0);
  static const char total = 0;
  vramledger_pool_alloc_in("cache", 0, &total, 1000);
  vramledger_pool_alloc_in("cache", 1, &total, 2000);
  vramledger_pool_alloc_in("other", 0, &total, 500);
}

void* tools_callback(void* tool, const std::string& name) {
  return tool != nullptr ? dlsym(tool, ("kokkosp_" + name).c_str()) : nullptr;
}

// As Kokkos does, it loads the first tool and calls the callbacks that this has.
void kokkos() {
  const std::string tools = std::getenv("KOKKOS_TOOLS_LIBS");
  void* tool = dlopen(tools.substr(0, tools.find(';')).c_str(), RTLD_NOW | RTLD_GLOBAL);
  const auto tell = [tool]<class... Values>(const std::string& name, Values... values) {
    void* callback = tools_callback(tool, name);
    if (callback != nullptr) reinterpret_cast<void (*)(Values...)>(callback)(values...);
    return callback != nullptr;
  };
  bool fences = true;
  tell("init_library", 0, std::uint64_t{1}, 0U, static_cast<void*>(nullptr));
  tell("request_tool_settings", 1U, &fences);
  std::uint64_t id = 0;
  const bool hears_kernels = tell("begin_parallel_for", "fill", 0U, &id);
  std::printf("fences %d, kernels %d, tuning %d\n", int{fences}, int{hears_kernels},
              int{tools_callback(tool, "request_values") != nullptr});
  for (int step = 0; step < steps; ++step) {
    tell("push_profile_region", "advance");
    char* view = from_driver(8192);
    tell("allocate_data", std::array<char, 64>{"Cuda"}, "flux", view, std::uint64_t{8192});
    torch_launch("update");
    if (!has("leak")) cuMemFree(reinterpret_cast<CUdeviceptr>(view));
    tell("pop_profile_region");
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string kind = argc > 1 ? argv[1] : "";
  use_card(0);
  if (kind == "libtorch") libtorch();
  if (kind == "nested") nested();
  if (kind == "totals") totals();
  if (kind == "kokkos") kokkos();
}
