#include "watch/sources/python/python_source.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "common/base/posix.hpp"
#include "common/known/pools.hpp"
#include "common/known/python.hpp"
#include "watch/sources/python/late_hooks.hpp"
#include "watch/sources/python/looks.hpp"
#include "watch/sources/python/pending_call.hpp"
#include "watch/sources/python/python_frames.hpp"

namespace vramledger {
namespace {

constexpr const char* sampled_pool = "XLA";

std::atomic<void*> sampler{nullptr};
std::atomic<bool> is_sampling{false};
std::atomic<bool> has_hooks{false};
std::atomic<bool> follows_cupy{false};
// False in a forked child too, which cannot use CUDA once its parent has.
std::atomic<bool> is_watching{false};

// After a launch from the main thread, the sample is taken as soon as the launching call returns.
class sampling_source final : public polled_source {
 public:
  explicit sampling_source(cpython python) : sample_(std::move(python), sampler) {}

  bool sample_soon(intake& in) override {
    if (sample_.python().is_initialized() == 0) return false;
    if (sample_.ask()) {
      unanswered_ = 0;
      return true;
    }
    if (is_another_python_thread() && ++unanswered_ == most_unanswered)
      in.emit(events::pool_lost{in.pool_named(sampled_pool, pool_memory::announced)});
    return false;
  }

 private:
  // The main thread then only waits while another does the work.
  static constexpr int most_unanswered = 16;

  [[nodiscard]] bool is_another_python_thread() const {
    return !is_main_thread() && sample_.python().state_of_this_thread() != nullptr;
  }

  pending_call sample_;
  int unanswered_ = 0;
};

void start_sampling(intake& in) {
  if (!has_xla_its_usual_pool()) return;
  is_sampling = true;
  in.pool_named(sampled_pool, pool_memory::announced);
  in.ask_for_samples();
}

template <class Action>
void if_watching(Action action) noexcept {
  if (is_watching) with_intake(action);
}

block_key block_in(intake& in, const char* pool, std::uint64_t address) {
  return {address, id_space::pooled, in.pool_named(pool, pool_memory::announced)};
}

}  // namespace

void watch_python() noexcept {
  const std::optional<cpython> python = cpython::find();
  if (!python || pthread_atfork(nullptr, nullptr, [] { is_watching = false; }) != 0) return;
  if (!has_hooks) load_hooks_late(*python);
  with_intake([&](intake& in) {
    if (std::unique_ptr<interpreter> reader = frame_reader_for(*python)) {
      std::vector<std::uint64_t> frames;
      reader->take_fingerprint(frames);
      in.facts().runs_python = frames.empty() ? 0 : 1;
      in.adopt(std::move(reader));
      follow_looks(in, *python);
    } else if (python->is_initialized() != 0) {
      in.facts().runs_python = 1;
      in.facts().unsupported_python.set(python->version);
      in.adopt(reader_of_announced_frames());
    }
    in.adopt(std::make_unique<sampling_source>(*python));
    is_watching = true;
    in.facts().set_bypassed("CuPy", follows_cupy);
    if (sampler != nullptr) start_sampling(in);
  });
}

}  // namespace vramledger

using namespace vramledger;

void vramledger_python_alloc(const char* pool, int device, std::uint64_t address,
                             std::int64_t bytes, const char* frames) {
  if_watching([&](intake& in) {
    const frame_list given = parse_frames(frames);
    in.emit(events::acquire{.key = block_in(in, pool, address),
                            .bytes = bytes,
                            .measure = gauge::pooled,
                            .device = in.device_numbered(device),
                            .origin = {.frames = given.frames()}});
  });
}

void vramledger_python_spike(const char* pool, int device, std::int64_t bytes, int is_tuning,
                             const char* frames) {
  if_watching([&](intake& in) {
    const frame_list given = parse_frames(frames);
    const block_key key = block_in(in, pool, 0);
    in.emit(events::acquire{.key = key,
                            .bytes = bytes,
                            .measure = gauge::pooled,
                            .role = is_tuning != 0 ? block_role::cache : block_role::array,
                            .device = in.device_numbered(device),
                            .origin = {.frames = given.frames(), .is_first_use = true}});
    in.emit(events::release{key});
  });
}

void vramledger_python_free(const char* pool, std::uint64_t address) {
  if_watching([&](intake& in) { in.emit(events::release{block_in(in, pool, address)}); });
}

void vramledger_python_grow(const char* pool) {
  if_watching([&](intake& in) {
    if (pool != nullptr) in.facts().set_bypassed(pool, false);
    in.grow_pool(pool != nullptr ? in.pool_named(pool, pool_memory::announced) : 0);
  });
}

void vramledger_python_retire(const char* pool, std::uint64_t address) {
  if_watching([&](intake& in) {
    in.emit(events::retire{{address}, in.pool_named(pool, pool_memory::announced)});
  });
}

void vramledger_python_lose(const char* pool) {
  if_watching(
      [&](intake& in) { in.emit(events::pool_lost{in.pool_named(pool, pool_memory::announced)}); });
}

void vramledger_python_refusal(int device, std::int64_t bytes, const char* frames) {
  if_watching([&](intake& in) {
    const frame_list given = parse_frames(frames);
    in.emit(events::refusal{.bytes = bytes,
                            .device = in.device_numbered(device),
                            .origin = {.frames = given.frames()}});
  });
}

void vramledger_python_padding(const char* name, std::int64_t bytes, int is_padded) {
  if_watching([&](intake& in) {
    padding_facts choice{.bytes = bytes, .is_padded = is_padded != 0};
    choice.name.set(name);
    auto& known = in.facts().paddings;
    auto* place = std::ranges::find_if(known, [&](const padding_facts& each) {
      return each.name.view().empty() || each.name.view() == choice.name.view();
    });
    if (place != known.end()) *place = choice;
  });
}

void vramledger_python_step() {
  if_watching([](intake& in) { in.emit(events::launch{.is_framework_step = true}); });
}

int vramledger_python_is_watching() {
  return is_watching ? 1 : 0;
}

int vramledger_python_is_sampling_xla() {
  return is_watching && is_sampling ? 1 : 0;
}

void vramledger_python_hooks_are_loaded() {
  has_hooks = true;
}

void vramledger_python_follows_cupy() {
  follows_cupy = true;
  if_watching([](intake& in) { in.facts().set_bypassed("CuPy", true); });
}

int vramledger_python_reads_frames() {
  try {
    const std::optional<cpython> python = cpython::find();
    return python && frame_reader_for(*python) ? 1 : 0;
  } catch (const std::exception&) {
    return 0;
  }
}

int vramledger_python_is_tuning_code(const char* file, const char* function) {
  try {
    return is_tuning_code(file, function) ? 1 : 0;
  } catch (const std::exception&) {
    return 0;
  }
}

const char* vramledger_python_swap_frame(const char* frame) {
  return swap_announced_frame(frame);
}

void vramledger_python_profiler_started() {
  with_intake([](intake& in) { in.facts().blocked_profiler = 1; });
}

void vramledger_python_sample_xla_with(void* callable) {
  sampler = callable;
  if_watching(start_sampling);
}
