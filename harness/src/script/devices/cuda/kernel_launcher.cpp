#include "script/devices/cuda/kernel_launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "common/base/limits.hpp"

extern "C" const unsigned long long vramledger_kernel_image[];  // NOLINT(modernize-avoid-c-arrays)

namespace vramledger {
namespace {

using kernel_math::word;

constexpr std::uint64_t sample_words = 256;
constexpr std::uint64_t reduce_blocks = 1024;

// Writes each word's index into a stack frame, then sums the frame. Newer cards run PTX for older
// targets, and sm_50 is the oldest target of CUDA 12.
constexpr const char* stack_kernel = R"(.version 7.0
.target sm_50
.address_size 64
.visible .entry use_stack(.param .u64 result, .param .u32 count) {{
  .local .align 8 .b8 frame[{}];
  .reg .u32 index, words, value, sum;
  .reg .u64 base, at;
  .reg .pred more;
  ld.param.u32 words, [count];
  mov.u64 base, frame;
  mov.u32 index, 0;
  mov.u32 sum, 0;
WRITE:
  mad.wide.u32 at, index, 4, base;
  st.local.u32 [at], index;
  add.u32 index, index, 1;
  setp.lt.u32 more, index, words;
  @more bra WRITE;
READ:
  sub.u32 index, index, 1;
  mad.wide.u32 at, index, 4, base;
  ld.local.u32 value, [at];
  add.u32 sum, sum, value;
  setp.gt.u32 more, index, 0;
  @more bra READ;
  ld.param.u64 at, [result];
  st.u32 [at], sum;
  ret;
}})";

CUdeviceptr address_of(const void* host) {
  return reinterpret_cast<CUdeviceptr>(host);
}

std::uint64_t common_words(std::span<const buffer> arrays) {
  return static_cast<std::uint64_t>(std::ranges::min(arrays, {}, &buffer::bytes).bytes) /
         sizeof(word);
}

// The words [first, first + length) with one more on each side, which is 0 outside the array.
std::vector<word> read_padded(const buffer& array, std::uint64_t count, std::uint64_t first,
                              std::uint64_t length) {
  std::vector<word> words(length + 2);
  const std::uint64_t from = first > 0 ? first - 1 : 0;
  const std::uint64_t to = std::min(first + length + 1, count);
  VRAMLEDGER_CUDA(cuMemcpy, address_of(&words[first > 0 ? 0 : 1]),
                  array.address + from * sizeof(word), (to - from) * sizeof(word));
  return words;
}

std::vector<word> expected_words(kernel_kind kernel, std::span<const buffer> arrays,
                                 std::uint64_t first, std::uint64_t length, word seed) {
  std::vector<std::vector<word>> inputs;
  for (const buffer& input : arrays.subspan(1))
    inputs.push_back(read_padded(input, common_words(arrays), first, length));
  std::vector<word> words(length);
  for (std::uint64_t at = 0; at < length; ++at) {
    if (kernel == kernel_kind::fill) {
      words[at] = kernel_math::fill(first + at, seed);
    } else if (kernel == kernel_kind::triad) {
      words[at] = kernel_math::triad(inputs[0][at + 1], inputs[1][at + 1]);
    } else {
      words[at] = kernel_math::stencil(inputs[0][at], inputs[0][at + 1], inputs[0][at + 2]);
    }
  }
  return words;
}

}  // namespace

void kernel_launcher::unloader::operator()(CUmodule module) const noexcept {
  warn_on_failure(driver().cuModuleUnload(module), "cuModuleUnload");
}

kernel_launcher::module_handle kernel_launcher::load(const void* image) {
  CUmodule module = nullptr;
  const CUresult status = driver().cuModuleLoadData(&module, image);
  if (status == CUDA_ERROR_NO_BINARY_FOR_GPU) {
    throw device_error(
        "this build has no kernels for so old a card. CUDA 13 starts at Turing; build vramledger "
        "with CUDA 12 for a V100 or older");
  }
  require_success(status, "cuModuleLoadData");
  return module_handle(module);
}

kernel_launcher::kernel_launcher() : module_(load(vramledger_kernel_image)) {
  VRAMLEDGER_CUDA(cuModuleGetGlobal, &sums_, nullptr, module_.get(), "sums");
}

void kernel_launcher::launch_named(const char* name, std::span<const buffer> arrays,
                                   std::uint64_t most_blocks) {
  std::array<CUdeviceptr, 3> addresses{};
  std::ranges::transform(arrays, addresses.begin(), &buffer::address);
  std::uint64_t count = common_words(arrays);
  constexpr std::uint64_t block_words =
      std::uint64_t{kernel_math::block_threads} * kernel_math::words_per_thread;
  const auto blocks = static_cast<unsigned>(std::min(count / block_words + 1, most_blocks));
  std::array<void*, 5> arguments{&addresses[0], &addresses[1], &addresses[2], &count, &seed_};
  CUfunction function = nullptr;
  VRAMLEDGER_CUDA(cuModuleGetFunction, &function, module_.get(), name);
  VRAMLEDGER_CUDA(cuLaunchKernel, function, blocks, 1, 1, kernel_math::block_threads, 1, 1, 0,
                  nullptr, arguments.data(), nullptr);
}

void kernel_launcher::launch(kernel_kind kernel, std::span<const buffer> arrays) {
  ++seed_;
  launch_named(std::string(name_of(kernel)).c_str(), arrays, std::numeric_limits<int>::max());
}

bool kernel_launcher::verify_reduce(std::span<const buffer> arrays) {
  std::array<word, 2> sums{};
  VRAMLEDGER_CUDA(cuMemcpy, sums_, address_of(sums.data()), sizeof sums);
  const std::array input{arrays.back(), arrays.back()};
  launch_named("reduce", input, reduce_blocks);
  launch_named("reduce_plainly", input, reduce_blocks);
  VRAMLEDGER_CUDA(cuMemcpy, address_of(sums.data()), sums_, sizeof sums);
  if (arrays.size() > 1 && arrays[0].bytes >= std::int64_t{sizeof(word)}) {
    VRAMLEDGER_CUDA(cuMemcpy, arrays[0].address, sums_, sizeof(word));
  }
  return sums[0] == sums[1];
}

// The host recomputes both ends, where the edge cases are, and a stretch that moves each launch.
bool kernel_launcher::run_and_verify(kernel_kind kernel, std::span<const buffer> arrays) {
  if (kernel == kernel_kind::reduce) return verify_reduce(arrays);
  const std::uint64_t count = common_words(arrays);
  if (count == 0) return true;
  const std::uint64_t length = std::min(count, sample_words);
  const std::uint64_t last = count - length;
  std::map<std::uint64_t, std::vector<word>> expected;
  VRAMLEDGER_CUDA(cuCtxSynchronize);  // the host reads pinned inputs without waiting for the device
  for (const std::uint64_t first : {std::uint64_t{0}, last / 97 * (seed_ * 31 % 97), last}) {
    if (!expected.contains(first))
      expected[first] = expected_words(kernel, arrays, first, length, seed_ + 1);
  }
  launch(kernel, arrays);
  VRAMLEDGER_CUDA(cuCtxSynchronize);
  return std::ranges::all_of(expected, [&](const auto& sample) {
    const std::vector<word> found = read_padded(arrays[0], count, sample.first, length);
    return std::equal(sample.second.begin(), sample.second.end(), found.begin() + 1);
  });
}

bool kernel_launcher::run_with_stack(std::int64_t frame_bytes) {
  frame_bytes = round_up(frame_bytes, 8);
  module_handle& module = stack_modules_[frame_bytes];
  if (!module) module = load(fmt::format(stack_kernel, frame_bytes).c_str());
  CUfunction function = nullptr;
  VRAMLEDGER_CUDA(cuModuleGetFunction, &function, module.get(), "use_stack");
  auto words = static_cast<word>(frame_bytes / 4);
  std::array<void*, 2> arguments{&sums_, &words};
  word sum = 0;
  VRAMLEDGER_CUDA(cuMemcpy, sums_, address_of(&sum), sizeof sum);
  VRAMLEDGER_CUDA(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(),
                  nullptr);
  VRAMLEDGER_CUDA(cuMemcpy, address_of(&sum), sums_, sizeof sum);
  return sum == static_cast<word>(std::uint64_t{words} * (words - 1) / 2);
}

}  // namespace vramledger
