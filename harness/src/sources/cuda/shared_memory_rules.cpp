// Memory that is mapped by hand, or shared with other processes.

#include "sources/cuda/driver_call.hpp"

namespace vramledger {
namespace {

// It outlives its context.
void create_physical(const driver_call& call) {
  const auto& params = call.params<cuMemCreate_params>();
  const placement where = placement_of(params.prop->type, params.prop->location);
  call.in.emit(events::acquire{.key = call.cuda.physical.create(call.in, *params.handle),
                               .bytes = static_cast<std::int64_t>(params.size),
                               .measure = where.measure,
                               .backed = backing::granules,
                               .device = call.device_of(where)});
}

void retain_physical(const driver_call& call) {
  const auto& params = call.params<cuMemRetainAllocationHandle_params>();
  call.cuda.physical.retain(call.in, *params.handle, id_of(params.addr));
}

void map_physical(const driver_call& call) {
  const auto& params = call.params<cuMemMap_params>();
  call.cuda.physical.map(call.in, params.ptr, params.size, params.handle);
}

void unmap_physical(const driver_call& call) {
  const auto& params = call.params<cuMemUnmap_params>();
  call.cuda.physical.unmap(call.in, params.ptr, params.size, call.began());
}

void release_physical(const driver_call& call) {
  call.cuda.physical.release(call.in, call.handle(), call.began());
}

void export_physical(const driver_call& call) {
  const auto& params = call.params<cuMemExportToShareableHandle_params>();
  if (params.handleType == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
    call.cuda.physical.export_as(params.handle, *static_cast<const int*>(params.shareableHandle));
}

void import_physical(const driver_call& call) {
  const auto& params = call.params<cuMemImportFromShareableHandle_params>();
  if (params.shHandleType == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
    call.cuda.physical.import_own(call.in, *params.handle,
                                  static_cast<int>(id_of(params.osHandle)));
}

}  // namespace

void add_shared_memory_rules(call_rules& rules) {
  VRAMLEDGER_RULE(cuMemCreate, takes, create_physical, note_refused_size);
  VRAMLEDGER_RULE(cuMemRetainAllocationHandle, none, retain_physical);
  VRAMLEDGER_RULE(cuMemMap, none, map_physical);
  VRAMLEDGER_RULE(cuMemUnmap, gives_back, unmap_physical);
  VRAMLEDGER_RULE(cuMemRelease, gives_back, release_physical);
  VRAMLEDGER_RULE(cuMemExportToShareableHandle, none, export_physical);
  VRAMLEDGER_RULE(cuMemImportFromShareableHandle, none, import_physical);
}

}  // namespace vramledger
