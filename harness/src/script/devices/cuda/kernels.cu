// Each thread moves 16 bytes at a time; the thread after the last whole vector takes the tail.
// All kernels take the same arguments.

#include <cuda_runtime.h>

#include "script/devices/cuda/kernel_math.hpp"

namespace math = vramledger::kernel_math;
using math::word;

extern "C" {
// The sum by `reduce`, and by `reduce_plainly`, which checks it.
__device__ word sums[2];
}

namespace {

__device__ std::uint64_t thread_index() {
  return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ std::uint64_t thread_count() {
  return std::uint64_t{gridDim.x} * blockDim.x;
}

__device__ uint4 load(const word* words, std::uint64_t first) {
  return *reinterpret_cast<const uint4*>(words + first);
}

__device__ void store(word* words, std::uint64_t first, uint4 value) {
  *reinterpret_cast<uint4*>(words + first) = value;
}

}  // namespace

extern "C" __global__ void fill(word* out, const word*, const word*, std::uint64_t count,
                                word seed) {
  const std::uint64_t at = math::words_per_thread * thread_index();
  if (at + math::words_per_thread <= count) {
    store(out, at,
          {math::fill(at, seed), math::fill(at + 1, seed), math::fill(at + 2, seed),
           math::fill(at + 3, seed)});
    return;
  }
  for (std::uint64_t index = at; index < count; ++index) out[index] = math::fill(index, seed);
}

extern "C" __global__ void triad(word* out, const word* first, const word* second,
                                 std::uint64_t count, word) {
  const std::uint64_t at = math::words_per_thread * thread_index();
  if (at + math::words_per_thread <= count) {
    const uint4 a = load(first, at);
    const uint4 b = load(second, at);
    store(out, at,
          {math::triad(a.x, b.x), math::triad(a.y, b.y), math::triad(a.z, b.z),
           math::triad(a.w, b.w)});
    return;
  }
  for (std::uint64_t index = at; index < count; ++index)
    out[index] = math::triad(first[index], second[index]);
}

extern "C" __global__ void stencil(word* out, const word* in, const word*, std::uint64_t count,
                                   word) {
  const std::uint64_t at = math::words_per_thread * thread_index();
  const auto before = [&](std::uint64_t index) { return index > 0 ? in[index - 1] : 0; };
  const auto after = [&](std::uint64_t index) { return index + 1 < count ? in[index + 1] : 0; };
  if (at + math::words_per_thread <= count) {
    const uint4 v = load(in, at);
    store(out, at,
          {math::stencil(before(at), v.x, v.y), math::stencil(v.x, v.y, v.z),
           math::stencil(v.y, v.z, v.w), math::stencil(v.z, v.w, after(at + 3))});
    return;
  }
  for (std::uint64_t index = at; index < count; ++index)
    out[index] = math::stencil(before(index), in[index], after(index));
}

extern "C" __global__ void reduce(word*, const word* in, const word*, std::uint64_t count, word) {
  word sum = 0;
  std::uint64_t at = math::words_per_thread * thread_index();
  for (; at + math::words_per_thread <= count; at += math::words_per_thread * thread_count()) {
    const uint4 v = load(in, at);
    sum += v.x + v.y + v.z + v.w;
  }
  for (; at < count; ++at) sum += in[at];
  for (unsigned distance = 16; distance > 0; distance /= 2)
    sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&sums[0], sum);
}

extern "C" __global__ void reduce_plainly(word*, const word* in, const word*, std::uint64_t count,
                                          word) {
  word sum = 0;
  for (std::uint64_t index = thread_index(); index < count; index += thread_count())
    sum += in[index];
  atomicAdd(&sums[1], sum);
}
