#include "watch/sources/cuda/driver_queries.hpp"

#include <cuda.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

#include "common/base/posix.hpp"
#include "common/nvml/nvml.hpp"

namespace vramledger {
namespace {

constexpr std::chrono::seconds longest_wait(10);

struct driver_functions {
  decltype(&cuDeviceGet) card_of_ordinal;
  decltype(&cuDeviceGetName) card_name;
  decltype(&cuDeviceGetUuid_v2) card_uuid;
  decltype(&cuDeviceTotalMem_v2) card_memory;
  decltype(&cuDeviceGetAttribute) card_attribute;
  decltype(&cuModuleGetLoadingMode) loading_mode;
  decltype(&cuPointerGetAttribute) pointer_attribute;
  // These two came with CUDA 12.3.
  decltype(&cuFuncGetName) function_name;
  decltype(&cuKernelGetName) kernel_name;
  // Without these, only the cause of kernel stacks is not known.
  decltype(&cuCtxPushCurrent_v2) push_context;
  decltype(&cuCtxPopCurrent_v2) pop_context;
  decltype(&cuCtxGetDevice) card_of_context;
  decltype(&cuFuncGetAttribute) function_attribute;
  decltype(&cuKernelGetAttribute) kernel_attribute;
  bool can_ask_about_stacks;
} queries;

// A thread that starts meanwhile inherits this, and so takes none of the program's signals.
class all_signals_held {
 public:
  all_signals_held() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  all_signals_held(const all_signals_held&) = delete;
  all_signals_held& operator=(const all_signals_held&) = delete;
  ~all_signals_held() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

template <class Question>
auto ask_on_another_thread(Question question) {
  std::packaged_task<decltype(question())()> task(question);
  auto answer = task.get_future();
  {
    const all_signals_held held;
    std::thread(std::move(task)).detach();
  }
  if (answer.wait_for(longest_wait) != std::future_status::ready)
    throw std::runtime_error("the driver did not answer");
  return answer.get();
}

card_description ask_about_card(int ordinal) {
  CUdevice card = 0;
  std::array<char, 128> name{};
  CUuuid uuid{};
  std::size_t memory = 0;
  int processors = 0;
  int threads_of_each = 0;
  CUmoduleLoadingMode mode{};
  if (queries.card_of_ordinal(&card, ordinal) != CUDA_SUCCESS ||
      queries.card_name(name.data(), name.size() - 1, card) != CUDA_SUCCESS ||
      queries.card_uuid(&uuid, card) != CUDA_SUCCESS ||
      queries.card_memory(&memory, card) != CUDA_SUCCESS ||
      queries.card_attribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card) !=
          CUDA_SUCCESS ||
      queries.card_attribute(&threads_of_each, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                             card) != CUDA_SUCCESS ||
      queries.loading_mode(&mode) != CUDA_SUCCESS) {
    throw std::runtime_error("the driver did not identify the card");
  }
  return {.name = name.data(),
          .uuid = format_uuid(uuid.bytes, name.data()),
          .capacity = static_cast<std::int64_t>(memory),
          .resident_threads = std::int64_t{processors} * threads_of_each,
          .loads_eagerly = mode == CU_MODULE_EAGER_LOADING};
}

// A launch takes either kind of handle.
int ask_about_local_memory(std::uint64_t handle, std::uint64_t context) {
  constexpr CUfunction_attribute local = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
  int bytes = 0;
  CUdevice card = 0;
  // NOLINTBEGIN(performance-no-int-to-ptr)
  auto* current = reinterpret_cast<CUcontext>(context);
  if (queries.push_context(current) != CUDA_SUCCESS) return 0;
  const bool is_known = queries.function_attribute(
                            &bytes, local, reinterpret_cast<CUfunction>(handle)) == CUDA_SUCCESS ||
                        (queries.card_of_context(&card) == CUDA_SUCCESS &&
                         queries.kernel_attribute(&bytes, local, reinterpret_cast<CUkernel>(handle),
                                                  card) == CUDA_SUCCESS);
  // NOLINTEND(performance-no-int-to-ptr)
  return queries.pop_context(&current) == CUDA_SUCCESS && is_known ? bytes : 0;
}

}  // namespace

bool bind_driver_queries() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (driver == nullptr) return false;
  bind_symbol(driver, "cuFuncGetName", queries.function_name);
  bind_symbol(driver, "cuKernelGetName", queries.kernel_name);
  queries.can_ask_about_stacks =
      bind_symbol(driver, "cuCtxPushCurrent_v2", queries.push_context) &&
      bind_symbol(driver, "cuCtxPopCurrent_v2", queries.pop_context) &&
      bind_symbol(driver, "cuCtxGetDevice", queries.card_of_context) &&
      bind_symbol(driver, "cuFuncGetAttribute", queries.function_attribute) &&
      bind_symbol(driver, "cuKernelGetAttribute", queries.kernel_attribute);
  return bind_symbol(driver, "cuDeviceGet", queries.card_of_ordinal) &&
         bind_symbol(driver, "cuDeviceGetAttribute", queries.card_attribute) &&
         bind_symbol(driver, "cuDeviceGetName", queries.card_name) &&
         bind_symbol(driver, "cuDeviceGetUuid_v2", queries.card_uuid) &&
         bind_symbol(driver, "cuDeviceTotalMem_v2", queries.card_memory) &&
         bind_symbol(driver, "cuModuleGetLoadingMode", queries.loading_mode) &&
         bind_symbol(driver, "cuPointerGetAttribute", queries.pointer_attribute);
}

std::optional<std::int64_t> size_of_block_at(std::uint64_t address) noexcept {
  try {
    return ask_on_another_thread([address]() -> std::optional<std::int64_t> {
      std::size_t bytes = 0;
      if (queries.pointer_attribute(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address) !=
          CUDA_SUCCESS)
        return std::nullopt;
      return static_cast<std::int64_t>(bytes);
    });
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

const char* symbol_of_kernel(std::uint64_t handle) noexcept {
  if (queries.function_name == nullptr || queries.kernel_name == nullptr) return nullptr;
  try {
    return ask_on_another_thread([handle]() -> const char* {
      const char* symbol = nullptr;
      // NOLINTBEGIN(performance-no-int-to-ptr)
      const bool is_named =
          queries.function_name(&symbol, reinterpret_cast<CUfunction>(handle)) == CUDA_SUCCESS ||
          queries.kernel_name(&symbol, reinterpret_cast<CUkernel>(handle)) == CUDA_SUCCESS;
      // NOLINTEND(performance-no-int-to-ptr)
      return is_named ? symbol : nullptr;
    });
  } catch (const std::exception&) {
    return nullptr;
  }
}

std::int64_t stack_of_kernel(std::uint64_t handle, std::uint64_t context) noexcept {
  if (!queries.can_ask_about_stacks || context == 0) return 0;
  try {
    return ask_on_another_thread([=] { return ask_about_local_memory(handle, context); });
  } catch (const std::exception&) {
    return 0;
  }
}

card_description describe_card(int ordinal) {
  return ask_on_another_thread([ordinal] { return ask_about_card(ordinal); });
}

}  // namespace vramledger
