// The same live bytes as the twin, but scattered. Both keep an idle pool of unchanged size.

#include <cstdint>
#include <vector>

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const bool is_packed = program::mode_of(count, words) == "twin";
  cudaMemPool_t pool = nullptr;
  std::uint64_t threshold = UINT64_MAX;
  CHECK(cudaFree(nullptr));
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));

  std::vector<void*> tiles(2048);
  const auto survives = [&](std::size_t index) { return is_packed ? index < 64 : index % 32 == 0; };
  const auto free_tiles = [&](bool survivors) {
    for (std::size_t index = 0; index < tiles.size(); ++index) {
      if (survives(index) == survivors) CHECK(cudaFree(tiles[index]));
    }
  };
  {
    const program::range range("particles");
    for (void*& tile : tiles) CHECK(cudaMalloc(&tile, 64 * program::kib));
    free_tiles(false);
  }
  program::run_steps([&](int) {
    void* scratch = nullptr;
    CHECK(cudaMallocAsync(&scratch, 128 * program::mib, nullptr));
    CHECK(cudaFreeAsync(scratch, nullptr));
    CHECK(cudaDeviceSynchronize());
  });
  free_tiles(true);
}
