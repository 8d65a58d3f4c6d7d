#pragma once

#include <cupti.h>

#include "watch/injected/tracker.hpp"

namespace vramledger {

template <class Handle>
std::uint64_t id_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uint64_t>(handle);
  } else {
    return handle;
  }
}

// A driver call that has returned.
struct cuda_call {
  tracker& state;
  watched_thread& thread;
  const CUpti_CallbackData& data;
  bool per_thread_stream;  // it came through a _ptsz entry point
  CUresult result;

  template <class Params>
  [[nodiscard]] const Params& params() const {
    return *static_cast<const Params*>(data.functionParams);
  }

  // What was noted when the call began: by default the ledger's last serial, since another thread
  // may be given a freed address before we hear that the free returned.
  [[nodiscard]] std::uint64_t noted() const { return *data.correlationData; }

  [[nodiscard]] std::uint64_t stream_id(CUstream stream) const {
    const bool is_per_thread =
        stream == CU_STREAM_PER_THREAD || (stream == nullptr && per_thread_stream);
    return is_per_thread ? id_of(&thread) : id_of(stream);
  }

  // For what dies with its context.
  void acquire(gauge measure, id_space space, std::uint64_t address, std::size_t bytes = 1) const {
    state.acquire(thread, {measure}, space,
                  {.address = address,
                   .bytes = static_cast<std::int64_t>(bytes),
                   .backed = backing::packed,
                   .context = id_of(data.context)});
  }

  void release(id_space space, std::uint64_t address) const {
    state.release({space, address}, noted());
  }
};

// What a call can do to the driver's figure for this process.
enum class effect : std::uint8_t { none, takes, gives_back, ends_context };

struct call_rule {
  CUpti_CallbackId id = 0;
  effect changes = effect::none;
  bool per_thread_stream = false;
  void (*on_success)(const cuda_call&) = nullptr;
  void (*on_failure)(const cuda_call&) = nullptr;
  std::uint64_t (*note)(tracker&, const void* params) = nullptr;
};

const std::vector<call_rule>& call_rules();

}  // namespace vramledger
