#include "watch/injected/cuda_tools.hpp"

#include <cupti.h>
#include <link.h>

#include <csignal>
#include <future>
#include <thread>

#include "watch/injected/cuda_calls.hpp"
#include "watch/injected/tracker.hpp"

namespace vramledger {
namespace {

struct tools {
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiEnableCallback) enable;
  decltype(&cuptiGetCallbackState) callback_state;
  decltype(&cuptiActivitySetAttribute) set_attribute;
  decltype(&cuptiGetDeviceId) device_of_context;
  decltype(&cuDeviceGet) card_of_ordinal;
  decltype(&cuDeviceGetName) card_name;
  decltype(&cuDeviceGetUuid_v2) card_uuid;
  decltype(&cuDeviceTotalMem_v2) card_memory;
  decltype(&cuModuleGetLoadingMode) loading_mode;
  CUpti_SubscriberHandle subscriber;
} bound;

// CUPTI is loaded here and not linked, so that its absence gets a message and NVTX still works.
bool bind_tools() {
  void* cupti = dlopen(VRAMLEDGER_CUPTI_NAME, RTLD_NOW | RTLD_LOCAL);
  if (cupti == nullptr)
    cupti = dlopen(VRAMLEDGER_CUPTI_FOLDER "/" VRAMLEDGER_CUPTI_NAME, RTLD_NOW | RTLD_LOCAL);
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  return cupti != nullptr && driver != nullptr &&
         bind_symbol(cupti, "cuptiSubscribe", bound.subscribe) &&
         bind_symbol(cupti, "cuptiEnableCallback", bound.enable) &&
         bind_symbol(cupti, "cuptiGetCallbackState", bound.callback_state) &&
         bind_symbol(cupti, "cuptiActivitySetAttribute", bound.set_attribute) &&
         bind_symbol(cupti, "cuptiGetDeviceId", bound.device_of_context) &&
         bind_symbol(driver, "cuDeviceGet", bound.card_of_ordinal) &&
         bind_symbol(driver, "cuDeviceGetName", bound.card_name) &&
         bind_symbol(driver, "cuDeviceGetUuid_v2", bound.card_uuid) &&
         bind_symbol(driver, "cuDeviceTotalMem_v2", bound.card_memory) &&
         bind_symbol(driver, "cuModuleGetLoadingMode", bound.loading_mode);
}

int note_known_pool(dl_phdr_info* module, std::size_t, void* found) {
  const std::string_view name = base_name(module->dlpi_name);
  if (name.starts_with("libc10_cuda")) *static_cast<const char**>(found) = "PyTorch";
  if (name.starts_with("libaccdevice") || name.starts_with("libnvomp"))
    *static_cast<const char**>(found) = "the NVHPC runtime";
  return 0;
}

// Registered after NVML is loaded, so that it runs before NVML's own handlers. Frees that come
// later still count, and move `measured` by their size.
void at_exit() {
  const char* pool = "";
  dl_iterate_phdr(note_known_pool, static_cast<void*>(&pool));
  tracker::if_running([&](tracker& state, watched_thread& thread) {
    if (state.record().saw_cuda == 0) return;  // a forked child inherits the handler
    state.record().known_pool.set(pool);
    state.read_driver(thread, 0);
    state.gpus().stop_reading();
    std::uint32_t enabled = 0;
    if (bound.callback_state(&enabled, bound.subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                             CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2) != CUPTI_SUCCESS ||
        enabled == 0) {
      state.fail(
          "events were lost: something in the program detached CUPTI. Turn its own profiler off");
    }
  });
}

const char* subscribe() {
  const char* refusal =
      "CUPTI refused a setting. Use the CUPTI of the toolkit that built vramledger, or a newer one";
  if (!bind_tools())
    return "the watcher could not load " VRAMLEDGER_CUPTI_NAME
           " and the driver. Put the toolkit's CUPTI on LD_LIBRARY_PATH";
  const CUptiResult status = bound.subscribe(&bound.subscriber, on_cuda_event, nullptr);
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return "another CUPTI tool is attached to the program, and CUDA allows only one. Run it "
           "without its profiler or sanitizer";
  }
  if (status != CUPTI_SUCCESS)
    return "CUPTI would not start. Check that the driver is as new as the toolkit that built "
           "vramledger";
  // Otherwise CUPTI takes 12 MiB of each context for activity records, which we never ask for.
  std::size_t buffers = 0;
  std::size_t size = sizeof buffers;
  if (bound.set_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE, &size, &buffers) !=
      CUPTI_SUCCESS)
    return refusal;
  for (const auto& [domain, id] : watched_callbacks()) {
    if (bound.enable(1, bound.subscriber, domain, id) != CUPTI_SUCCESS) return refusal;
  }
  return nullptr;
}

card_facts ask_driver(int ordinal) {
  CUdevice card = 0;
  std::array<char, 128> name{};
  CUuuid uuid{};
  std::size_t memory = 0;
  CUmoduleLoadingMode mode{};
  if (bound.card_of_ordinal(&card, ordinal) != CUDA_SUCCESS ||
      bound.card_name(name.data(), name.size() - 1, card) != CUDA_SUCCESS ||
      bound.card_uuid(&uuid, card) != CUDA_SUCCESS ||
      bound.card_memory(&memory, card) != CUDA_SUCCESS ||
      bound.loading_mode(&mode) != CUDA_SUCCESS) {
    throw std::runtime_error("the driver did not identify the card");
  }
  return {name.data(), format_uuid(uuid.bytes), static_cast<std::int64_t>(memory),
          mode == CU_MODULE_EAGER_LOADING};
}

}  // namespace

const char* watch_cuda() noexcept {
  // Loading libraries takes the loader's lock, so it must not happen under the tracker's.
  static const char* const obstacle = subscribe();
  static const std::string* const driver =
      new (std::nothrow) std::string(nvml_card::driver_version());
  static const bool registered = obstacle == nullptr && std::atexit(at_exit) == 0;
  tracker::with([](tracker& state, watched_thread&) {
    state.record().saw_cuda = 1;
    state.record().toolkit = CUDA_VERSION;
    if (driver != nullptr) state.record().driver.set(*driver);
    if (!registered)
      state.fail(obstacle != nullptr ? obstacle
                                     : "the watcher could not register its exit handler");
  });
  return obstacle;
}

int ordinal_of_context(std::uint64_t context) {
  std::uint32_t ordinal = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (bound.device_of_context(reinterpret_cast<CUcontext>(context), &ordinal) != CUPTI_SUCCESS)
    throw std::runtime_error("CUPTI does not know a context");
  return static_cast<int>(ordinal);
}

// Calling CUDA inside a callback may hang, so another thread asks, and we wait only so long.
card_facts facts_of_card(int ordinal) {
  std::packaged_task<card_facts()> question([ordinal] { return ask_driver(ordinal); });
  std::future<card_facts> answer = question.get_future();
  struct signals_held {  // so that the thread takes none of the program's
    signals_held() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~signals_held() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  };
  {
    const signals_held held;
    std::thread(std::move(question)).detach();
  }
  if (answer.wait_for(std::chrono::seconds(10)) != std::future_status::ready)
    throw std::runtime_error("the driver did not answer");
  return answer.get();
}

}  // namespace vramledger
