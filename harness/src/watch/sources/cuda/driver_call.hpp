#pragma once

#include <cupti.h>

#include <vector>

#include "watch/sources/cuda/cuda_state.hpp"

namespace vramledger {

template <class Handle>
std::uint64_t id_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uint64_t>(handle);
  } else {
    return handle;
  }
}

// Most calls that make something begin with where to put it, and some go on with its size.
struct creation_params {
  const std::uint64_t* made;
  std::size_t bytes;
};

// Those that destroy something begin with its handle.
struct handle_params {
  std::uint64_t handle;
};

// What a rule has asked the driver, because the call's parameters do not tell it.
struct driver_answer {
  std::int64_t bytes = 0;        // of an imported block; 0 if not known
  const char* symbol = nullptr;  // of a node's kernel
};

// A driver call, which has returned unless the handler is an `on_entry`.
struct driver_call {
  intake& in;
  cuda_state& cuda;
  const CUpti_CallbackData& data;
  bool has_per_thread_default_stream;  // it came through a _ptsz entry point
  CUresult result = CUDA_SUCCESS;
  driver_answer answer;

  template <class Params>
  [[nodiscard]] const Params& params() const {
    return *static_cast<const Params*>(data.functionParams);
  }
  [[nodiscard]] std::uint64_t made() const { return *params<creation_params>().made; }
  [[nodiscard]] std::uint64_t handle() const { return params<handle_params>().handle; }
  [[nodiscard]] call_time began() const { return *data.correlationData; }

  // Each thread's own default stream gets an id of its own.
  [[nodiscard]] std::uint64_t stream_id(CUstream stream) const {
    const bool is_per_thread =
        stream == CU_STREAM_PER_THREAD || (stream == nullptr && has_per_thread_default_stream);
    return is_per_thread ? id_of(__builtin_thread_pointer()) : id_of(stream);
  }

  // None for the calling thread's.
  [[nodiscard]] std::optional<device_id> device_of(const placement& where) const {
    return where.ordinal ? std::optional(cuda.gpus.of_ordinal(in, *where.ordinal)) : std::nullopt;
  }

  // For what dies with its context.
  void acquire_in_context(block_key key, gauge measure, std::size_t bytes = 1) const {
    in.emit(events::acquire{.key = key,
                            .bytes = static_cast<std::int64_t>(bytes),
                            .measure = measure,
                            .backed = backing::packed,
                            .context = id_of(data.context)});
  }

  // For an object that outlives its context.
  void acquire_object(block_key key, gauge measure) const {
    in.emit(events::acquire{.key = key, .measure = measure});
  }
  void release(block_key key) const { in.emit(events::release{key, began()}); }
};

// What a call can do to the driver's figure for this process.
enum class memory_effect : std::uint8_t { none, allocates, frees, ends_context };

// What one of the driver's entry points means to us.
struct call_rule {
  CUpti_CallbackId id = 0;
  memory_effect effect = memory_effect::none;
  void (*on_success)(const driver_call&) = nullptr;
  void (*on_failure)(const driver_call&) = nullptr;
  void (*on_entry)(const driver_call&) = nullptr;
  // Runs before `on_success`, outside the watcher: the driver may be waiting for a thread that
  // is waiting for the watcher's lock.
  driver_answer (*ask_driver)(const CUpti_CallbackData&) noexcept = nullptr;
  bool has_per_thread_default_stream = false;
};

using call_rules = std::vector<call_rule>;

// Adds the rule of a call: its name, its `memory_effect`, its `on_success`, and any further members
// by name. `_STREAM_` also adds that of its _ptsz twin. Pasting keeps cuda.h from renaming the
// call.
#define VRAMLEDGER_RULE_FOR_ID(call_id, how, ...) \
  rules.push_back({.id = (call_id), .effect = memory_effect::how, .on_success = __VA_ARGS__})
#define VRAMLEDGER_RULE(name, ...) \
  VRAMLEDGER_RULE_FOR_ID(CUPTI_DRIVER_TRACE_CBID_##name, __VA_ARGS__)
#define VRAMLEDGER_STREAM_RULE(name, ...)                                     \
  VRAMLEDGER_RULE_FOR_ID(CUPTI_DRIVER_TRACE_CBID_##name, __VA_ARGS__);        \
  VRAMLEDGER_RULE_FOR_ID(CUPTI_DRIVER_TRACE_CBID_##name##_ptsz, __VA_ARGS__); \
  rules.back().has_per_thread_default_stream = true

// Each is a file of its own.
void add_plain_memory_rules(call_rules& rules);
void add_ordered_memory_rules(call_rules& rules);
void add_shared_memory_rules(call_rules& rules);
void add_graph_rules(call_rules& rules);
void add_object_rules(call_rules& rules);
void add_context_rules(call_rules& rules);
void add_stack_rules(call_rules& rules);
void add_launch_rules(call_rules& rules);
void add_kernel_node_rules(call_rules& rules);

// CUPTI announces these apart from the calls that cause them.
void on_context_created(intake& in, cuda_state& cuda, std::uint64_t context);
void on_context_ending(intake& in, cuda_state& cuda, std::uint64_t context);

// After a kernel's first launch. Call it outside the watcher.
void ask_about_stack(cuda_state& cuda, const CUpti_CallbackData& launch, std::uint64_t kernel);

// Handlers that several of them use.

// Of any call that adds a node.
inline std::uint64_t new_node(const driver_call& call) {
  return call.params<creation_params>().made != nullptr ? call.made() : 0;
}

inline void add_node(const driver_call& call, CUgraph graph, graph_node node) {
  call.cuda.graphs.add(id_of(graph), new_node(call), {std::move(node)}, call.in.now());
}

void add_node_unless_kernel(const driver_call& call, CUgraph graph, const CUgraphNodeParams& node);

template <gauge Measure, id_space Space>
void create_in_context(const driver_call& call) {
  call.acquire_in_context({call.made(), Space}, Measure);
}

template <id_space Space>
void destroy(const driver_call& call) {
  call.release({call.handle(), Space});
}

inline void note_out_of_memory(const driver_call& call) {
  if (call.result != CUDA_ERROR_OUT_OF_MEMORY) return;
  call.in.emit(events::refusal{static_cast<std::int64_t>(
      std::min<std::size_t>(call.params<creation_params>().bytes, limits::bytes))});
}

// Stream-ordered memory outlives its context.
inline void acquire_ordered(const driver_call& call, const memory_node& taken) {
  call.in.emit(events::acquire{.key = {taken.address},
                               .bytes = taken.bytes,
                               .measure = taken.where.measure,
                               .backed = backing::mem_pool,
                               .device = call.device_of(taken.where)});
}

}  // namespace vramledger
