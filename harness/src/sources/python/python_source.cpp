#include "sources/python/python_source.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <sstream>

#include "sources/python/python_frames.hpp"

namespace vramledger {
namespace {

constexpr const char* sampled_pool = "XLA";

std::atomic<void*> sampler{nullptr};
// False in a forked child too, which cannot use CUDA once its parent has.
std::atomic<bool> is_watching{false};

// The interpreter runs a pending call between two instructions of its main thread. After a launch
// from that thread, that is as soon as the launching call returns.
class sampling_source final : public polled_source {
 public:
  explicit sampling_source(cpython python) : python_(std::move(python)) {}

  bool sample_soon(intake& in) override {
    if (python_.is_initialized() == 0) return false;
    if (!is_pending_.exchange(true)) {
      unanswered_ = 0;
      if (python_.add_pending_call(sample, this) != 0) is_pending_ = false;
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
    return gettid() != getpid() && python_.state_of_this_thread() != nullptr;
  }

  // An interrupt that falls into the sample goes on to the program.
  static int sample(void* source) {
    auto& self = *static_cast<sampling_source*>(source);
    self.is_pending_ = false;
    void* result = self.python_.call(sampler, nullptr);
    if (result == nullptr) return -1;
    self.python_.let_go(result);
    return 0;
  }

  cpython python_;
  std::atomic<bool> is_pending_{false};
  int unanswered_ = 0;
};

void start_sampling(intake& in) {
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

frame_list parse_frames(const char* text) {
  frame_list list;
  if (text == nullptr) return list;
  std::istringstream lines(text);
  for (std::string function, file, line;
       std::getline(lines, function) && std::getline(lines, file) && std::getline(lines, line);)
    list.add(function, file, std::atoi(line.c_str()));
  return list;
}

}  // namespace

void watch_python() noexcept {
  const std::optional<cpython> python = cpython::find();
  if (!python || pthread_atfork(nullptr, nullptr, [] { is_watching = false; }) != 0) return;
  with_intake([&](intake& in) {
    if (std::unique_ptr<interpreter> reader = frame_reader_for(*python)) {
      std::vector<std::uint64_t> frames;
      reader->take_fingerprint(frames);
      in.facts().runs_python = frames.empty() ? 0 : 1;
      in.adopt(std::move(reader));
    } else if (python->is_initialized() != 0) {
      in.facts().runs_python = 1;
      in.facts().unread_python.set(python->version);
    }
    in.adopt(std::make_unique<sampling_source>(*python));
    is_watching = true;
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
    in.emit(events::refusal{bytes, in.device_numbered(device), {.frames = given.frames()}});
  });
}

void vramledger_python_padding(const char* name, std::int64_t bytes, int is_padded) {
  if_watching([&](intake& in) {
    padding_facts told{.bytes = bytes, .is_padded = is_padded != 0};
    told.name.set(name);
    auto& known = in.facts().paddings;
    auto* place = std::ranges::find_if(known, [&](const padding_facts& each) {
      return each.name.view().empty() || each.name.view() == told.name.view();
    });
    if (place != known.end()) *place = told;
  });
}

void vramledger_python_step() {
  if_watching([](intake& in) { in.emit(events::launch{.is_frameworks_step = true}); });
}

int vramledger_python_is_watching() {
  return is_watching ? 1 : 0;
}

void vramledger_python_profiler_started() {
  with_intake([](intake& in) { in.facts().kept_profiler_out = 1; });
}

void vramledger_python_sample_xla_with(void* callable) {
  sampler = callable;
  if_watching(start_sampling);
}
