// Contexts. They are booked when CUPTI announces them; their calls mark when to read.
#include "watch/sources/cuda/calls_of_cuda_13.hpp"
#include "watch/sources/cuda/driver_call.hpp"

namespace vramledger {
namespace {

void count_context(intake& in, std::uint64_t context, gauge measure) {
  in.emit(events::acquire{.key = {context, id_space::context}, .measure = measure});
}

void before_making_context(const driver_call& call) {
  call.cuda.gpus.before_making_context();
}

// A green context is announced as any other is, and so may be the primary one that it needs. Only
// the call's result tells which is which.
void before_making_green_context(const driver_call& call) {
  before_making_context(call);
  call.cuda.unclassified_contexts[__builtin_thread_pointer()].clear();
}

void count_contexts_other_than(const driver_call& call, std::uint64_t green) {
  const auto announced = call.cuda.unclassified_contexts.extract(__builtin_thread_pointer());
  if (announced.empty()) return;
  for (const std::uint64_t context : announced.mapped()) {
    if (context != green && call.cuda.gpus.knows(context))
      count_context(call.in, context, gauge::contexts);
  }
}

void create_green_context(const driver_call& call) {
  count_contexts_other_than(call, call.made());
  count_context(call.in, call.made(), gauge::green_contexts);
}

void fail_to_create_green_context(const driver_call& call) {
  count_contexts_other_than(call, 0);
}

void switch_context(const driver_call& call) {
  if (call.cuda.gpus.knows(call.handle()))
    call.in.use_device(call.cuda.gpus.of_context(call.in, call.handle()));
}

}  // namespace

void on_context_created(intake& in, cuda_state& cuda, std::uint64_t context) {
  in.use_device(cuda.gpus.of_context(in, context));
  const auto unsorted = cuda.unclassified_contexts.find(__builtin_thread_pointer());
  if (unsorted != cuda.unclassified_contexts.end()) return unsorted->second.push_back(context);
  count_context(in, context, gauge::contexts);
}

void on_context_ending(intake& in, cuda_state& cuda, std::uint64_t context) {
  in.emit(events::release{{context, id_space::context}});
  in.emit(events::context_end{context});
  cuda.gpus.forget_context(context);
  cuda.context_serials.erase(context);
  std::erase_if(cuda.opened_blocks,
                [&](const auto& entry) { return entry.second.context == context; });
}

void add_context_rules(call_rules& rules) {
  for (const CUpti_CallbackId id : std::initializer_list<CUpti_CallbackId>{
           CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain, CUPTI_DRIVER_TRACE_CBID_cuCtxCreate_v2,
           CUPTI_DRIVER_TRACE_CBID_cuCtxCreate_v3, later_call::create_context_v4})
    rules.push_back({.id = id, .on_entry = before_making_context});
  VRAMLEDGER_RULE(cuGreenCtxCreate, none, create_green_context,
                  .on_failure = fail_to_create_green_context,
                  .on_entry = before_making_green_context);
  VRAMLEDGER_RULE(cuCtxSetCurrent, none, switch_context);

  VRAMLEDGER_RULE(cuGreenCtxDestroy, ends_context, destroy<id_space::context>);
  VRAMLEDGER_RULE(cuCtxDestroy, ends_context, nullptr);
  VRAMLEDGER_RULE(cuCtxDestroy_v2, ends_context, nullptr);
  VRAMLEDGER_RULE(cuDevicePrimaryCtxRelease, ends_context, nullptr);
  VRAMLEDGER_RULE(cuDevicePrimaryCtxRelease_v2, ends_context, nullptr);
  VRAMLEDGER_RULE(cuDevicePrimaryCtxReset, ends_context, nullptr);
  VRAMLEDGER_RULE(cuDevicePrimaryCtxReset_v2, ends_context, nullptr);
}

}  // namespace vramledger
