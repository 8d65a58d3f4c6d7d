// Objects that are counted one by one, and the calls that make, switch and end contexts.

#include "sources/cuda/calls_of_cuda_13.hpp"
#include "sources/cuda/driver_call.hpp"

namespace vramledger {
namespace {

void create_stream_in(const driver_call& call, std::uint64_t context) {
  const placement where{gauge::streams, call.cuda.gpus.ordinal_of(context)};
  if (where.ordinal) call.cuda.cards_of_streams.set(call.made(), *where.ordinal, call.in.now());
  call.in.emit(events::acquire{.key = {call.made(), id_space::stream},
                               .measure = gauge::streams,
                               .device = call.device_of(where),
                               .context = context});
}

void create_stream(const driver_call& call) {
  create_stream_in(call, id_of(call.data.context));
}

void create_green_stream(const driver_call& call) {
  create_stream_in(call, id_of(call.params<later_call::green_stream_params>().context));
}

void destroy_stream(const driver_call& call) {
  call.cuda.cards_of_streams.erase(call.handle(), call.began());
  destroy<id_space::stream>(call);
}

void switch_context(const driver_call& call) {
  if (call.cuda.gpus.knows(call.handle()))
    call.in.use_device(call.cuda.gpus.of_context(call.in, call.handle()));
}

}  // namespace

void add_object_rules(call_rules& rules) {
  VRAMLEDGER_RULE(cuStreamCreate, takes, create_stream);
  VRAMLEDGER_RULE(cuStreamCreateWithPriority, takes, create_stream);
  rules.push_back({later_call::create_green_stream, memory_effect::takes, create_green_stream});
  VRAMLEDGER_RULE(cuStreamDestroy, none, destroy_stream);
  VRAMLEDGER_RULE(cuStreamDestroy_v2, none, destroy_stream);
  VRAMLEDGER_RULE(cuEventCreate, none, create_in_context<gauge::events, id_space::event>);
  VRAMLEDGER_RULE(cuEventDestroy, none, destroy<id_space::event>);
  VRAMLEDGER_RULE(cuEventDestroy_v2, none, destroy<id_space::event>);

  // Contexts are booked from resource callbacks; their calls mark when to read.
  VRAMLEDGER_RULE(cuDevicePrimaryCtxRetain, none, nullptr);
  VRAMLEDGER_RULE(cuCtxCreate_v2, none, nullptr);
  VRAMLEDGER_RULE(cuCtxCreate_v3, none, nullptr);
  rules.push_back({later_call::create_context_v4});
  VRAMLEDGER_RULE(cuCtxSetCurrent, none, switch_context);
  VRAMLEDGER_RULE(cuCtxDestroy, ends_context, nullptr);
  VRAMLEDGER_RULE(cuCtxDestroy_v2, ends_context, nullptr);
  VRAMLEDGER_RULE(cuDevicePrimaryCtxRelease, ends_context, nullptr);
  VRAMLEDGER_RULE(cuDevicePrimaryCtxRelease_v2, ends_context, nullptr);
  VRAMLEDGER_RULE(cuDevicePrimaryCtxReset, ends_context, nullptr);
  VRAMLEDGER_RULE(cuDevicePrimaryCtxReset_v2, ends_context, nullptr);
}

}  // namespace vramledger
