// PyTorch's allocator tells its profiler of every block, whether or not that is on. The call goes
// from one library into another, so we can intercept it with no header of PyTorch's.

#include "watch/sources/pytorch/pytorch_source.hpp"

#include <pthread.h>

#include <atomic>

#include "common/base/posix.hpp"
#include "watch/core/intake.hpp"
#include "watch/sources/pytorch/backward_passes.hpp"
#include "watch/stacks/dynamic_section.hpp"

namespace vramledger {
namespace {

constexpr const char* allocator_library = "*/libc10_cuda*";
// The symbols spell out the parameters, so a release that changes those is not found.
constexpr const char* block_symbol = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr const char* refusal_symbol = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";

constexpr const char* record_stream_symbol =
    "_ZN2at4_ops13record_stream4callERNS_6TensorEN3c106StreamE";

struct torch_device {
  static constexpr std::int8_t cpu = 0;
  static constexpr std::int8_t cuda = 1;

  std::int8_t type = cpu;
  std::int8_t index = -1;
};

using block_report = void(void* address, std::int64_t change, std::size_t live, std::size_t held,
                          torch_device device);
using refusal_report = void(std::int64_t bytes, std::size_t live, std::size_t held,
                            torch_device device);

struct torch_stream {
  torch_device device;
  std::int64_t id = 0;
};

using stream_record = void(void* tensor, torch_stream stream);

// Whatever the slots led to before: PyTorch's own functions, or those of a preloaded tool.
block_report* next_block_report = nullptr;
refusal_report* next_refusal_report = nullptr;
stream_record* next_stream_record = nullptr;
// 0 in a forked child, which cannot use CUDA but may drop its parent's tensors.
std::atomic<pool_id> torch_pool{0};

void on_block(void* address, std::int64_t change, std::size_t live, std::size_t held,
              torch_device device) {
  if (const pool_id pool = torch_pool; pool != 0 && device.type == torch_device::cuda) {
    const block_key key{reinterpret_cast<std::uint64_t>(address), id_space::pooled, pool};
    report_pooled_change({.key = key, .bytes = change, .ordinal = device.index});
  }
  next_block_report(address, change, live, held, device);
}

void on_refusal(std::int64_t bytes, std::size_t live, std::size_t held, torch_device device) {
  if (torch_pool != 0) {
    with_intake([&](intake& in) {
      in.emit(events::refusal{bytes, in.device_numbered(device.index)});
    });
  }
  next_refusal_report(bytes, live, held, device);
}

void on_record_stream(void* tensor, torch_stream stream) {
  if (torch_pool != 0) with_intake([](intake& in) { in.note_delayed_reuse(); });
  next_stream_record(tensor, stream);
}

// Each block then comes straight from the driver, and is reported to nobody.
bool has_no_cache() {
  const std::string_view setting = environment("PYTORCH_NO_CUDA_MEMORY_CACHING");
  return !setting.empty() && setting != "0";
}

// The pool asks the driver for memory before it hands out its first block, which shows us its
// library in time.
class pytorch_source final : public polled_source {
 public:
  void on_new_pool(intake& in) override {
    if (has_tried_) return;
    const auto library = dynamic_section::of_library(allocator_library);
    has_tried_ = library.has_value();
    if (!library || has_no_cache() || pthread_atfork(nullptr, nullptr, [] { torch_pool = 0; }) != 0)
      return;
    if (!library->redirect(block_symbol, on_block, next_block_report)) return;
    torch_pool = in.pool_named("PyTorch", pool_memory::announced);
    library->redirect(refusal_symbol, on_refusal, next_refusal_report);
    if (const auto bindings = dynamic_section::of_library("*/libtorch_python*"))
      bindings->redirect(record_stream_symbol, on_record_stream, next_stream_record);
  }

 private:
  bool has_tried_ = false;
};

}  // namespace

void watch_pytorch() noexcept {
  with_intake([](intake& in) {
    auto source = std::make_unique<pytorch_source>();
    source->on_new_pool(in);
    in.adopt(std::move(source));
    in.adopt(follow_backward_passes());
  });
}

}  // namespace vramledger
