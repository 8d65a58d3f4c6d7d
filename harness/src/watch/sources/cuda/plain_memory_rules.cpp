// Memory that comes at once and dies with its context: device, managed, pinned, and arrays.

#include <algorithm>

#include "watch/sources/cuda/driver_call.hpp"

namespace vramledger {
namespace {

template <gauge Measure>
void allocate(const driver_call& call) {
  call.acquire_in_context({call.made()}, Measure, call.params<creation_params>().bytes);
}

void allocate_pitched(const driver_call& call) {
  const auto& params = call.params<cuMemAllocPitch_v2_params>();
  call.acquire_in_context({*params.dptr}, gauge::allocated, *params.pPitch * params.Height);
}

void register_host(const driver_call& call) {
  const auto& params = call.params<cuMemHostRegister_v2_params>();
  call.acquire_in_context({id_of(params.p), id_space::registered}, gauge::pinned, params.bytesize);
}

// Formats that we don't list count 4 bytes.
std::size_t bytes_of_channel(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2;
    default: return 4;
  }
}

// An estimate: the driver does not tell an array's size.
void create_array(const driver_call& call, const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels) {
  if ((shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0)
    return;  // backed by cuMemCreate
  const bool is_layered = (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  std::size_t elements = 0;
  for (unsigned level = 0; level < std::clamp(levels, 1U, 32U); ++level) {
    const auto at_level = [&](std::size_t extent) {
      return std::max<std::size_t>(1, extent >> level);
    };
    elements += at_level(shape.Width) * at_level(shape.Height) *
                (is_layered ? shape.Depth : at_level(shape.Depth));
  }
  call.acquire_in_context({call.made(), id_space::array}, gauge::allocated,
                          elements * bytes_of_channel(shape.Format) * shape.NumChannels);
}

void create_flat_array(const driver_call& call) {
  const CUDA_ARRAY_DESCRIPTOR& shape = *call.params<cuArrayCreate_v2_params>().pAllocateArray;
  create_array(call, {shape.Width, shape.Height, 0, shape.Format, shape.NumChannels, 0}, 1);
}

void create_3d_array(const driver_call& call) {
  create_array(call, *call.params<cuArray3DCreate_v2_params>().pAllocateArray, 1);
}

void create_mipmapped_array(const driver_call& call) {
  const auto& params = call.params<cuMipmappedArrayCreate_params>();
  create_array(call, *params.pMipmappedArrayDesc, params.numMipmapLevels);
}

}  // namespace

void add_plain_memory_rules(call_rules& rules) {
  VRAMLEDGER_RULE(cuMemAlloc_v2, allocates, allocate<gauge::allocated>,
                  .on_failure = note_out_of_memory);
  VRAMLEDGER_RULE(cuMemAllocPitch_v2, allocates, allocate_pitched);
  VRAMLEDGER_RULE(cuMemAllocManaged, allocates, allocate<gauge::managed>);
  VRAMLEDGER_RULE(cuMemFree_v2, frees, destroy<id_space::memory>);

  VRAMLEDGER_RULE(cuMemAllocHost_v2, allocates, allocate<gauge::pinned>);
  VRAMLEDGER_RULE(cuMemHostAlloc, allocates, allocate<gauge::pinned>);
  VRAMLEDGER_RULE(cuMemHostAlloc_v2, allocates, allocate<gauge::pinned>);
  VRAMLEDGER_RULE(cuMemFreeHost, none, destroy<id_space::memory>);
  VRAMLEDGER_RULE(cuMemHostRegister, allocates, register_host);
  VRAMLEDGER_RULE(cuMemHostRegister_v2, allocates, register_host);
  VRAMLEDGER_RULE(cuMemHostUnregister, none, destroy<id_space::registered>);

  VRAMLEDGER_RULE(cuArrayCreate_v2, allocates, create_flat_array);
  VRAMLEDGER_RULE(cuArray3DCreate_v2, allocates, create_3d_array);
  VRAMLEDGER_RULE(cuMipmappedArrayCreate, allocates, create_mipmapped_array);
  VRAMLEDGER_RULE(cuArrayDestroy, frees, destroy<id_space::array>);
  VRAMLEDGER_RULE(cuMipmappedArrayDestroy, frees, destroy<id_space::array>);
}

}  // namespace vramledger
