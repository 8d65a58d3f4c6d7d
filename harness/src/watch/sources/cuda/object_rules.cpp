// Objects that are counted one by one.

#include "watch/sources/cuda/calls_of_cuda_13.hpp"
#include "watch/sources/cuda/driver_call.hpp"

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

// A view is a texture or a surface.
template <id_space Space>
block_key view_key(const driver_call& call, std::uint64_t handle) {
  return call.cuda.key_within(id_of(call.data.context), Space, static_cast<std::uint32_t>(handle));
}

template <gauge Measure, id_space Space>
void create_view(const driver_call& call) {
  call.acquire_in_context(view_key<Space>(call, call.made()), Measure);
}

template <id_space Space>
void destroy_view(const driver_call& call) {
  call.release(view_key<Space>(call, call.handle()));
}

}  // namespace

void add_object_rules(call_rules& rules) {
  VRAMLEDGER_RULE(cuStreamCreate, allocates, create_stream);
  VRAMLEDGER_RULE(cuStreamCreateWithPriority, allocates, create_stream);
  VRAMLEDGER_RULE_FOR_ID(later_call::create_green_stream, allocates, create_green_stream);
  VRAMLEDGER_RULE(cuStreamDestroy, none, destroy_stream);
  VRAMLEDGER_RULE(cuStreamDestroy_v2, none, destroy_stream);
  VRAMLEDGER_RULE(cuEventCreate, none, create_in_context<gauge::events, id_space::event>);
  VRAMLEDGER_RULE(cuEventDestroy, none, destroy<id_space::event>);
  VRAMLEDGER_RULE(cuEventDestroy_v2, none, destroy<id_space::event>);

  VRAMLEDGER_RULE(cuIpcOpenEventHandle, allocates,
                  create_in_context<gauge::ipc_events, id_space::event>);

  VRAMLEDGER_RULE(cuTexObjectCreate, none, create_view<gauge::textures, id_space::texture>);
  VRAMLEDGER_RULE(cuTexObjectDestroy, none, destroy_view<id_space::texture>);
  VRAMLEDGER_RULE(cuSurfObjectCreate, none, create_view<gauge::surfaces, id_space::surface>);
  VRAMLEDGER_RULE(cuSurfObjectDestroy, none, destroy_view<id_space::surface>);

  const auto import_external = create_in_context<gauge::external_objects, id_space::external>;
  VRAMLEDGER_RULE(cuImportExternalMemory, allocates, import_external);
  VRAMLEDGER_RULE(cuImportExternalSemaphore, allocates, import_external);
  VRAMLEDGER_RULE(cuDestroyExternalMemory, frees, destroy<id_space::external>);
  VRAMLEDGER_RULE(cuDestroyExternalSemaphore, frees, destroy<id_space::external>);
}

}  // namespace vramledger
