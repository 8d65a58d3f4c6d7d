// Makes a communicator of one rank in every fifth step: uses_nccl twin|communicator|buffer|probe
// The middle two lose the communicator, or a buffer of their own just after it. The last only looks
// for NCCL, and exits 77 if there is none.
#include <dlfcn.h>

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const std::string lost = program::mode_of(count, words);
  void* nccl = dlopen("libnccl.so.2", RTLD_NOW);
  if (nccl == nullptr || lost == "probe") return nccl == nullptr ? 77 : 0;
  const auto create =
      reinterpret_cast<int (*)(void**, int, const int*)>(dlsym(nccl, "ncclCommInitAll"));
  const auto destroy = reinterpret_cast<int (*)(void*)>(dlsym(nccl, "ncclCommDestroy"));

  program::run_steps([&](int step) {
    if (step % 5 != 0) return;
    void* communicator = nullptr;
    CHECK(create(&communicator, 1, nullptr));
    if (lost != "communicator") CHECK(destroy(communicator));

    const program::range range("own");
    void* buffer = nullptr;
    CHECK(cudaMalloc(&buffer, program::kib));
    if (lost != "buffer") CHECK(cudaFree(buffer));
  });
}
