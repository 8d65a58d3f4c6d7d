// A program with two sizes to record: species CELLS SPECIES. With SALT set it has one more field.

#include <algorithm>
#include <array>
#include <vector>

#include "gpu/cuda_program.hpp"

__global__ void react(float* field) {
  field[threadIdx.x] += 1;
}

int main(int count, char** words) {
  CHECK(count != 3);
  const std::size_t n = std::strtoul(words[1], nullptr, 10);
  std::vector<void*> densities(std::strtoul(words[2], nullptr, 10));
  void* velocity = nullptr;
  void* partial_sums = nullptr;
  void* salt = nullptr;
  for (void*& density : densities) CHECK(cudaMalloc(&density, 8 * (n + 4) * (n + 4)));
  CHECK(cudaMalloc(&velocity, 4 * ((n + 2 + 31) / 32 * 32) * (n + 2)));
  CHECK(cudaMalloc(&partial_sums, 8 * std::min<std::size_t>((n * n + 127) / 128, 1024)));
  if (std::getenv("SALT") != nullptr) CHECK(cudaMalloc(&salt, 4 * n));
  for (int step = 0; step < program::steps; ++step) {
    void* rates = nullptr;
    CHECK(cudaMalloc(&rates, 4 * n * densities.size() * densities.size()));
    std::array<void*, 1> arguments{&rates};
    CHECK(cudaLaunchKernel(reinterpret_cast<const void*>(react), 1, 32, arguments.data(), 0,
                           nullptr));
    CHECK(cudaFree(rates));
  }
  for (void* density : densities) CHECK(cudaFree(density));
}
