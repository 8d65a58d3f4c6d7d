// Each call makes a texture over one buffer. The twin destroys it.
#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const bool destroys = program::mode_of(count, words) == "twin";
  cudaResourceDesc buffer{};
  buffer.resType = cudaResourceTypeLinear;
  buffer.res.linear.desc = cudaCreateChannelDesc<float>();
  buffer.res.linear.sizeInBytes = program::mib;
  CHECK(cudaMalloc(&buffer.res.linear.devPtr, program::mib));
  program::run_steps([&](int) {
    const program::range range("sample");
    const cudaTextureDesc sampling{};
    cudaTextureObject_t texture = 0;
    CHECK(cudaCreateTextureObject(&texture, &buffer, &sampling, nullptr));
    if (destroys) CHECK(cudaDestroyTextureObject(texture));
  });
  CHECK(cudaFree(buffer.res.linear.devPtr));
}
